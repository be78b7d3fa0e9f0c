"""How many bytes of requests a worker takes on at once."""

from tokenprism.errors import BusyError


class Room:
    """Bounds the bytes of the bodies that are being answered at once, which bounds the memory.

    A request is charged for what has arrived, and not for what it says will.
    """

    _ALWAYS_ADMITTED = 64_000  # bytes

    def __init__(self, total: int) -> None:
        self._total, self._taken = total, 0

    def check(self, held: int, size: int) -> None:
        """Whether a request that holds `held` bytes could hold `size`."""
        others = self._taken - held
        if size > self._ALWAYS_ADMITTED and others and others + size > self._total:
            raise BusyError("The server is busy with other long texts. Try again in a moment.")

    def grow(self, held: int, size: int) -> int:
        """Let it, and give what it now holds."""
        if size <= max(held, self._ALWAYS_ADMITTED):
            return held
        self.check(held, size)
        self._taken += size - held
        return size

    def free(self, held: int) -> None:
        self._taken -= held
