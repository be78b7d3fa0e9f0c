"""The workshop's jobs from start to finish, for the page, the API, the command and the library alike."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import PurePath
from typing import TypeVar

from tokenprism.catalog.address import HubAddress
from tokenprism.catalog.catalog import Catalog, Entry
from tokenprism.catalog.loaded import read_config
from tokenprism.catalog.manifest import describe
from tokenprism.errors import TokenprismError
from tokenprism.formats.format import Addition, NewToken, Unsaved
from tokenprism.formats.problems import Problem
from tokenprism.limits import CORPUS_BYTES, FILE_BYTES, MB, check_size, utf8
from tokenprism.steps import Step, Watcher, ignore
from tokenprism.workshop.bundle import bundle
from tokenprism.workshop.check import check
from tokenprism.workshop.extend import extend
from tokenprism.workshop.fetching import originals_of
from tokenprism.workshop.preparing import check_upload, prepare, prepare_upload, read_loadable
from tokenprism.workshop.readings import (
    TRANSFORMERS_DIFFERS,
    Known,
    read_as_transformers,
)
from tokenprism.workshop.repair import REPAIRABLE
from tokenprism.workshop.train import train
from tokenprism.workshop.upload import Upload

Result = TypeVar("Result")

_SECONDS_FOR_TRANSFORMERS = 20  # to import it and have it read the files
_TRAINING_SECONDS_PER_MB = 5
_TOKENS_LEARNED_PER_SECOND = 5_000


@dataclass(frozen=True)
class Stored:
    """A tokenizer that has just been stored, and what there is to say about it."""

    entry: Entry
    problems: list[Problem] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)  # by a repair
    is_new: bool = True  # otherwise its Hub id had been added before

    @property
    def needs_repair(self) -> bool:
        return self.entry.can_repair and any(problem.kind in REPAIRABLE for problem in self.problems)

    @property
    def differs_in_transformers(self) -> bool:
        return any(problem.kind == TRANSFORMERS_DIFFERS for problem in self.problems)

    @property
    def added_bytes(self) -> list[Addition]:
        return [added for added in self.additions if not added.parts]

    @property
    def added_merges(self) -> list[Addition]:
        return [added for added in self.additions if added.parts]


def suggested_name(source: str) -> str:
    """'HuggingFaceTB/SmolLM2-135M' -> 'smollm2-135m'"""
    return re.sub(r"[^a-z0-9._]+", "-", source.rpartition("/")[2].lower())[:60].strip("-._") or "mine"


class Workshop:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self._runner = catalog, catalog.runner

    def read(self, upload: Upload) -> Unsaved:
        """A tokenizer that can be loaded, without storing it."""
        return self._run(read_loadable, upload, self._known(upload))

    def check(self, upload: Upload) -> list[Problem]:
        return self._run(check_upload, upload, self._known(upload))

    def add(self, upload: Upload, name: str | None = None, *, repaired: bool = False) -> Stored:
        name = name or self.free_name(suggested_name(upload.label))
        self.catalog.check_free(name)
        unsaved, problems, additions = self._run(prepare_upload, upload, self._known(upload), repaired)
        origin = f"{upload.origin}, repaired" if additions else upload.origin
        # A Hub id means that repository as it is, so a copy with changes doesn't answer to it.
        hub = str(upload.hub) if upload.hub and not (additions or upload.special or upload.is_amended) else None
        return Stored(self._store(unsaved, name, origin, hub), problems, additions)

    def add_as_transformers(self, upload: Upload, name: str | None = None) -> Stored:
        name = name or self.free_name(f"{suggested_name(upload.label)[:48]}-transformers")
        self.catalog.check_free(name)
        unsaved = self.read_as_transformers(upload)
        return Stored(self._store(unsaved, name, f"{upload.origin}, as transformers reads it"))

    def read_as_transformers(self, upload: Upload) -> Unsaved:
        return self._run(read_as_transformers, upload)

    def second_reading(self, name: str) -> Entry:
        """transformers' reading of a tokenizer. It is stored, unless the very same one already is."""
        base = self.catalog.resolve(name)
        unsaved = self.read_as_transformers(originals_of(self.catalog, base))
        source, options = describe(unsaved, name, "")[0].source, unsaved.options
        for stored in self.catalog.names.stored():
            if (stored.base, stored.source, stored.options()) == (base.name, source, options):
                return self.catalog.entry(stored.name)
        name = self.free_name(f"{suggested_name(base.name)[:48]}-transformers")
        return self._store(unsaved, name, f"{base.title}, as transformers reads it", base=base.name)

    def find(self, address: HubAddress) -> Stored | None:
        """The stored tokenizer of a Hub id that was added before."""
        manifest = self.catalog.names.stored_from(address)
        return Stored(self.catalog.entry(manifest.name), is_new=False) if manifest else None

    def check_stored(self, name: str) -> Stored:
        problems = self._runner.run(check, self._copy_of(name))
        return Stored(self.catalog.entry(name), problems, is_new=False)

    def bundle(self, name: str) -> bytes:
        return bundle(self._copy_of(name), name)

    def repair(self, base: str, name: str) -> Stored:
        self.catalog.check_free(name)
        unsaved, problems, additions = self._runner.run(prepare, self._copy_of(base), True)
        return Stored(self._store(unsaved, name, f"{base}, repaired", base=base), problems, additions)

    def extend(self, base: str, name: str, tokens: list[NewToken]) -> Stored:
        self.catalog.check_free(name)
        unsaved = self._runner.run(extend, self._copy_of(base), tokens)
        base = self.catalog.resolve(base).name
        return Stored(self._store(unsaved, name, f"{base}, extended", base=base), unsaved.problems)

    def train(self, name: str, corpus: str, size: int, pattern: str, protected: list[str], watcher: Watcher) -> Stored:
        self.catalog.check_free(name)
        counting_seconds = len(utf8(corpus, CORPUS_BYTES, "The corpus")) / MB * _TRAINING_SECONDS_PER_MB
        merging_seconds = min(max(size, 0) / _TOKENS_LEARNED_PER_SECOND, 100)
        unsaved = self._runner.watch(
            watcher, counting_seconds + merging_seconds, train, corpus, size, pattern, protected
        )
        watcher(Step("Saving"))  # the last chance to cancel
        origin = f"Trained here, with {len(set(protected))} protected tokens" if protected else "Trained here"
        return Stored(self._store(unsaved, name, origin), unsaved.problems)

    def free_name(self, name: str) -> str:
        """This name, or failing that a numbered one."""
        # Some models' names go on with any word, as gpt-5's does, so numbering those never frees them.
        stem = f"my-{name}"[:60] if self.catalog.names.of_model(f"{name}-100") else name
        for candidate in (name, stem, *(f"{stem}-{number}" for number in range(2, 1000))):
            with suppress(TokenprismError):
                self.catalog.check_free(candidate)
                return candidate
        return name

    def _run(self, job: Callable[..., Result], upload: Upload, *arguments: object) -> Result:
        for _, data in upload.files:
            check_size(len(data), FILE_BYTES, "The file")
        return self._runner.watch(ignore, _SECONDS_FOR_TRANSFORMERS, job, upload, *arguments)

    def _known(self, upload: Upload) -> Known:
        """A file of the catalogue's brings what its manifest says, such as a rank file's pattern."""
        digests = {sha256(data).hexdigest() for _, data in upload.files}
        manifests = reversed(self.catalog.manifests.values())
        return {m.source.sha256: m.options() for m in manifests if m.source.sha256 and m.source.sha256 in digests}

    def _copy_of(self, name: str) -> Unsaved:
        manifest = self.catalog.resolve(name)
        files = self.catalog.files_of(manifest)
        copy = Unsaved(files.read(manifest.source), manifest.options(), read_config(manifest, files))
        if manifest.chat == "mistral" and manifest.format == "sentencepiece":
            return replace(copy, chat="mistral", file_name=PurePath(manifest.source.file).name)
        return replace(copy, chat=manifest.chat) if manifest.chat in ("llama3", "llama4") else copy

    def _store(
        self, unsaved: Unsaved, name: str, origin: str, hub: str | None = None, base: str | None = None
    ) -> Entry:
        self.catalog.store.save(*describe(unsaved, name, origin, hub, base))
        return self.catalog.entry(name)
