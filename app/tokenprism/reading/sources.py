"""Files, folders and streams as texts that can be read a block at a time, and more than once."""

import io
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import IO, NamedTuple

from tokenprism.errors import TokenprismError
from tokenprism.limits import MB, utf8
from tokenprism.phrases import clip
from tokenprism.reading.text_files import read_blocks

BLOCK_BYTES = 1 * MB
_KEPT_IN_MEMORY = 32 * MB  # of a stream. The rest waits in a temporary file that has no name.
_SNIFFED_BYTES = 8_000  # as git does
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class UnreadableError(TokenprismError):
    """A file can't be opened, or is not text."""


class Skipped(NamedTuple):
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    encoding: str = "utf-8"
    is_from_folder: bool = False  # it wasn't asked for by name, so it is skipped if it isn't text
    on_disk: str | None = None  # its whole path, if other processes can read it there

    def blocks(self) -> Iterator[str]:
        return read_blocks(self._bytes(), self.encoding, self._subject)

    def text(self) -> str:
        return "".join(self.blocks())

    @property
    def _subject(self) -> str:
        return "It" if self.is_from_folder else clip(self.path, 200)

    def _bytes(self) -> Iterator[bytes]:
        try:
            with self.open() as file:
                first = file.read(min(self.size + 1, BLOCK_BYTES))
                is_utf16 = first.startswith(UTF16_MARKS) or "16" in self.encoding
                if self.is_from_folder and b"\0" in first[:_SNIFFED_BYTES] and not is_utf16:
                    raise UnreadableError("It is binary.")
                yield first
                if len(first) != self.size:  # else it has ended, and most files are spared a call
                    yield from iter(partial(file.read, BLOCK_BYTES), b"")
        except OSError as error:
            raise UnreadableError(f"{self._subject} can't be read: {error.strerror}.") from None


def of_text(text: str, label: str) -> Source:
    # The mark is for the reader to drop, since one in the text itself counts.
    return of_bytes(b"\xef\xbb\xbf" + utf8(text, None), label)


def of_bytes(data: bytes, path: str, encoding: str = "utf-8", is_from_folder: bool = False) -> Source:
    return Source(path, len(data), partial(io.BytesIO, data), encoding, is_from_folder)


def of_file(path: str, size: int, encoding: str, is_from_folder: bool = False) -> Source:
    whole = os.path.abspath(path)  # noqa: PTH100
    return Source(path, size, partial(_open, whole), encoding, is_from_folder, whole)


def of_stream(stream: IO[bytes], label: str, encoding: str) -> Source:
    copy = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115 (it lasts as long as its Source)
    shutil.copyfileobj(stream, copy, BLOCK_BYTES)

    def rewound() -> AbstractContextManager[IO[bytes]]:
        copy.seek(0)
        return nullcontext(copy)

    return Source(label, copy.tell(), rewound, encoding)


def of_paths(paths: Iterable[str | os.PathLike[str]], encoding: str = "utf-8") -> tuple[list[Source], list[Skipped]]:
    """A folder gives its files, less those that git ignores. A path that is given twice counts once."""
    sources: dict[str, Source] = {}
    skipped: list[Skipped] = []
    for path in map(os.fsdecode, paths):
        try:
            status = os.stat(path)  # noqa: PTH116 (paths stay strings, since a folder may have a million)
            if stat.S_ISDIR(status.st_mode):
                from tokenprism.reading.folder_walk import walk

                found = []
                for file, size_or_reason in walk(path):
                    if isinstance(size_or_reason, str):
                        skipped.append(Skipped(file, size_or_reason))
                    else:
                        found.append(of_file(file, size_or_reason, encoding, is_from_folder=True))
            elif stat.S_ISREG(status.st_mode):
                found = [of_file(path, status.st_size, encoding)]
            else:  # a pipe, which can be read only once
                with _open(path) as stream:
                    found = [of_stream(stream, path, encoding)]
        except (OSError, ValueError) as error:
            raise UnreadableError(f"{clip(path, 200)} can't be read: {getattr(error, 'strerror', error)}.") from None
        for source in found:
            sources.setdefault(source.on_disk or source.path, source)
    return list(sources.values()), skipped


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")  # noqa: PTH123
