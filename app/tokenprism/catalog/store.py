"""The user's own tokenizers: a folder each, holding manifest.toml and the files that it names."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from tokenprism.catalog.disk import scratch_folder, write_durably
from tokenprism.catalog.files import PATIENT, Files, Patience
from tokenprism.catalog.manifest import Manifest, Source, read_manifest
from tokenprism.errors import NameTakenError, NotFoundError, TokenprismError
from tokenprism.phrases import clip

MANIFEST = "manifest.toml"
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?", re.IGNORECASE | re.ASCII)
_ROUTES = ("check", "train")  # /tokenizers/check is not a tokenizer


class _StoredFiles(Files):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, source: Source) -> Path:
        return self.folder / Path(source.file).name

    def read(self, source: Source, patience: Patience = PATIENT) -> bytes:
        try:
            data = self.path(source).read_bytes()
        except OSError as error:
            raise self._why_not(source, error) from None
        if sha256(data).hexdigest() != source.sha256:
            raise self._why_not(source, ValueError(f"{source.file} has changed since it was stored"))
        return data

    def _why_not(self, source: Source, error: Exception) -> TokenprismError:
        with suppress(OSError, ValueError):
            manifest = read_manifest(self.folder / MANIFEST)
            if source in (manifest.source, manifest.config, manifest.originals):
                return _damaged(self.folder.name, error)
        return NotFoundError(f"{self.folder.name} was deleted or replaced while this request ran. Try again.")


class Store:
    def __init__(self, home: Path) -> None:
        self.home, self.folder = home, home / "tokenizers"

    def names(self) -> list[str]:
        try:
            return sorted(path.name for path in self.folder.iterdir() if _NAME.fullmatch(path.name) and path.is_dir())
        except OSError:
            return []

    def has(self, name: str) -> bool:
        """Every request asks this, so the quick test comes first. The listing settles it, as a disk may ignore case."""
        return bool(_NAME.fullmatch(name)) and os.access(f"{self.folder}/{name}", os.F_OK) and name in self.names()

    def manifest(self, name: str) -> Manifest:
        try:
            return msgspec.structs.replace(read_manifest(self.folder / name / MANIFEST), name=name)
        except (OSError, ValueError) as error:
            raise _damaged(name, error) from None

    def files_of(self, name: str) -> Files:
        return _StoredFiles(self.folder / name)

    def check_free(self, name: str) -> None:
        if not _NAME.fullmatch(name) or name in _ROUTES:
            raise TokenprismError(
                f"'{clip(name)}' can't be a name. Use up to 64 letters, digits, dots, dashes and underscores, "
                f"with a letter or digit at each end, other than {' and '.join(_ROUTES)}."
            )
        # Some file systems ignore case.
        if name.lower() in map(str.lower, self.names()):
            raise NameTakenError(f"You already have a tokenizer named {name}. Choose another name, or delete that one.")

    def save(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        self.check_free(manifest.name)
        with scratch_folder(self.home) as scratch:
            (entry := scratch / "entry").mkdir()
            for name, data in {**files, MANIFEST: msgspec.toml.encode(manifest)}.items():
                write_durably(entry / name, data)
            self.folder.mkdir(exist_ok=True)
            try:
                entry.rename(self.folder / manifest.name)  # fails, rather than replaces, if another worker was first
            except OSError:
                self.check_free(manifest.name)
                raise

    def delete(self, name: str) -> None:
        if not self.has(name):
            raise NotFoundError(f"You have no tokenizer named '{clip(name)}'.")
        with scratch_folder(self.home) as scratch:
            (self.folder / name).rename(scratch / "deleted")


def _damaged(name: str, error: Exception) -> TokenprismError:
    reason = error.strerror if isinstance(error, OSError) else error
    return TokenprismError(f"The stored tokenizer {name} can't be opened ({reason}). Delete it and add it again.")
