"""Find a tokenizer by name, and keep those that were used lately loaded."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from tokenprism.catalog.files import PATIENT, Files, FilesInMemory, Patience
from tokenprism.catalog.loaded import InProcess, Loaded, Sandboxed
from tokenprism.catalog.manifest import Manifest, Source, describe, read_manifest
from tokenprism.catalog.names import Names
from tokenprism.catalog.published import PublishedFiles
from tokenprism.catalog.store import Store
from tokenprism.core.cache import ByteCache
from tokenprism.core.encoding import tokenize
from tokenprism.core.engine import Engine
from tokenprism.errors import ForbiddenError, NameTakenError, TokenprismError
from tokenprism.formats.format import Unsaved
from tokenprism.formats.options import FormatName
from tokenprism.formats.table import FORMATS
from tokenprism.limits import CORES, MB
from tokenprism.paths import ASSETS
from tokenprism.phrases import clip
from tokenprism.sandbox import Runner, Sandbox
from tokenprism.settings import Settings

DEFAULTS = ("llama3", "cl100k_base", "mistral-v1")


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    available: bool  # usable with no download
    own: bool
    format: FormatName | None
    origin: str
    models: list[str]
    licence: str
    chat: str | None
    problem: str | None = None  # why a stored tokenizer can't be opened
    base: str | None = None  # the tokenizer that it is a changed copy of
    has_second_reading: bool = False  # by transformers

    @property
    def can_repair(self) -> bool:
        return self.format is not None and FORMATS[self.format].can_repair

    @property
    def is_one_file(self) -> bool:
        return self.format is not None and FORMATS[self.format].holds_everything and not self.chat


class Catalog:
    def __init__(self, settings: Settings, folder: Path = ASSETS / "tokenizers", *, sandboxed: bool = True) -> None:
        """Unless `sandboxed`, the user's own tokenizers and templates run in this process, like the catalogue's."""
        self.files = PublishedFiles(settings.home, settings.download_timeout)
        self.store = Store(settings.home)
        self.sandboxed = sandboxed
        limits = settings.sandbox_seconds, settings.sandbox_megabytes
        self.runner = Sandbox(*limits) if sandboxed else Runner()
        # Diffs and reports have processes of their own, so that no keystroke waits for them.
        self.jobs = Sandbox(*limits, processes=max(CORES, 2)) if sandboxed else Runner()
        manifests = sorted(map(read_manifest, folder.glob("*.toml")), key=lambda m: (m.source.is_remote, m.name))
        self.manifests = {manifest.name: manifest for manifest in manifests}
        self.names = Names(self.manifests, self.store)
        self._loaded: ByteCache[Loaded] = ByteCache(settings.tokenizer_megabytes * MB)
        self._loading: defaultdict[Source, threading.Lock] = defaultdict(threading.Lock)

    def close(self, idle_for: float = 0) -> None:
        self.runner.close(idle_for)
        self.jobs.close(idle_for)

    def entries(self) -> list[Entry]:
        return [*map(self._entry, self.names.published()), *map(self.entry, self.store.names())]

    def entry(self, name: str) -> Entry:
        try:
            return self._entry(self.resolve(name))
        except TokenprismError as error:
            return Entry(name, name, False, True, None, "damaged", [], "", None, str(error))

    def _entry(self, found: Manifest) -> Entry:
        available, models = found.is_own or self.files.has(found.source), [*found.models, *filter(None, [found.hub])]
        return Entry(
            found.name,
            found.title,
            available,
            found.is_own,
            found.format,
            found.origin,
            models,
            found.licence,
            found.chat_format,
            base=found.base,
            has_second_reading=bool(found.hub or found.originals),
        )

    def resolve(self, name: str) -> Manifest:
        """The manifest for a tokenizer's name, a model's name or a Hub id."""
        return self.names.meaning(name).manifest

    def own_name(self, name: str, because: str) -> str:
        """The stored tokenizer that a name means. `because` ends the error for one of the catalogue's."""
        if self.store.has(name):  # even a damaged one, which has no manifest to resolve to
            return name
        if not (manifest := self.resolve(name)).is_own:
            raise ForbiddenError(f"{manifest.name} is in the catalogue, not one of your own, and {because}.")
        return manifest.name

    def check_free(self, name: str) -> None:
        if taken := self.names.of_model(name):
            raise NameTakenError(f"{clip(name, 80)} already means the catalogue's {taken.name}. Choose another name.")
        self.store.check_free(name)

    def is_ready(self, name: str) -> bool:
        """Whether a tokenizer is loaded in this process, so that using it waits for nothing."""
        return isinstance(self._loaded.get(name), InProcess)

    def loaded(self) -> list[Loaded]:
        return self._loaded.values()

    def load(self, name: str, patience: Patience = PATIENT) -> Loaded:
        return self.load_manifest(self.resolve(name), patience)

    def load_manifest(self, manifest: Manifest, patience: Patience = PATIENT) -> Loaded:
        if loaded := self._kept(manifest):
            return loaded
        if not manifest.is_own:
            self.files.ensure(manifest.source, patience)
        with self._loading[manifest.source]:
            if not (loaded := self._kept(manifest)):
                loaded = self._load_anew(manifest)
                loaded.keep_in(self._loaded, manifest.name)
        return loaded

    def borrow(self, name: str) -> Loaded:
        """For a single use. One that isn't loaded runs in a job's process, so it stalls no one and unloads no other."""
        manifest = self.resolve(name)
        return self._kept(manifest) or Sandboxed(manifest, self.files_of(manifest), self.jobs)

    def _kept(self, manifest: Manifest) -> Loaded | None:
        loaded = self._loaded.get(manifest.name)
        # Another process may have replaced a stored one.
        return loaded if loaded and (loaded.manifest is manifest or loaded.manifest == manifest) else None

    def _load_anew(self, manifest: Manifest) -> Loaded:
        if manifest.is_own and self.sandboxed:
            return Sandboxed(manifest, self.files_of(manifest), self.runner)
        loaded = InProcess(manifest, self.files_of(manifest), self.runner, self._twin(manifest))
        if self.sandboxed:  # a server answers a short text between other requests, where nothing may take long
            loaded.run(tokenize, "a\u0301 \U00010000", True)
        return loaded

    def _twin(self, manifest: Manifest) -> Engine | None:
        """The engine of a loaded tokenizer that differs from this one only in its chat format."""
        same_file = (
            each for each in self.loaded() if isinstance(each, InProcess) and each.manifest.source == manifest.source
        )
        return next((each.engine for each in same_file if each.manifest.options() == manifest.options()), None)

    def load_unsaved(self, unsaved: Unsaved, name: str, origin: str) -> InProcess:
        """For the library, which stores nothing."""
        manifest, files = describe(unsaved, name, origin)
        return InProcess(manifest, FilesInMemory(files), self.runner)

    def files_of(self, manifest: Manifest) -> Files:
        return self.store.files_of(manifest.name) if manifest.is_own else self.files

    def adopt(self, data: bytes) -> list[str]:
        """Store a file that manifests pin by its hash, and name the tokenizers that it serves."""
        digest, names = sha256(data).hexdigest(), []
        for manifest in self.manifests.values():
            for source in (manifest.source, manifest.config):
                if source and source.sha256 == digest:
                    names.append(manifest.name)
                    if source.is_remote:
                        self.files.put(source, data)
        return names
