"""A cache that is bounded in bytes and safe between threads."""

from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")


class ByteCache(Generic[Value]):
    def __init__(self, limit: int) -> None:
        self._items: LRUCache[Hashable, tuple[Value, int]] = LRUCache(limit, getsizeof=lambda item: item[1])
        self._lock = Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            item = self._items.get(key)
        return item[0] if item else None

    def put(self, key: Hashable, value: Value, size: int) -> None:
        if size <= self._items.maxsize:
            with self._lock:
                self._items[key] = value, size
