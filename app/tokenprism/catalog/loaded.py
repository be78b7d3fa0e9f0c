"""A tokenizer whose engine is loaded, in this process or in the sandbox."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

import msgspec

from tokenprism.catalog.files import PATIENT, Files, Patience
from tokenprism.catalog.manifest import Manifest
from tokenprism.core.cache import ByteCache
from tokenprism.core.chunks import LONG_CHUNK_CHARS
from tokenprism.core.encoding import chunks_of
from tokenprism.core.engine import Engine
from tokenprism.core.vocabulary import Vocabulary
from tokenprism.errors import library_errors
from tokenprism.formats.table import load_engine
from tokenprism.lazy import cached_property
from tokenprism.limits import MB
from tokenprism.sandbox import Runner, Sandbox
from tokenprism.settings import Settings
from tokenprism.steps import ignore

Args = ParamSpec("Args")
Result = TypeVar("Result")

_MEMORY_PER_TOKEN = 400  # bytes, for a vocabulary whose engine is in another process
_SECONDS_FOR_A_LONG_CHUNK = 10
_SECONDS_TO_LOAD = 2  # on top of the sandbox's deadline, for a process that doesn't have the tokenizer yet


class Loaded(ABC):
    vocabulary: Vocabulary

    def __init__(self, manifest: Manifest, files: Files, runner: Runner) -> None:
        """`runner` is where its chat template runs."""
        self.manifest, self.files, self.runner = manifest, files, runner
        self.name, self.title = manifest.name, manifest.title
        self._config: dict[str, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it is loaded there from its files, once, and runs there."""
        return _arrived, (self._manifest_json, self.files)

    @cached_property
    def _manifest_json(self) -> bytes:
        return msgspec.json.encode(self.manifest)

    @abstractmethod
    def run(self, function: Callable[Concatenate[Engine, Args], Result], *args: Args.args, **kw: Args.kwargs) -> Result:
        """Call a module-level function with this tokenizer's engine, wherever that lives."""

    def stream(self, function: Callable[..., Iterable[Result]], *args: Any) -> Iterable[Result]:
        """Like `run`, for a function that gives its results one by one."""
        return self.run(function, *args)

    def config(self, patience: Patience = PATIENT) -> dict[str, Any]:
        """Its tokenizer_config.json. Only chat needs that, so it is fetched on first use."""
        if self._config is None:
            self._config = read_config(self.manifest, self.files, patience)
        return self._config

    @property
    def memory(self) -> int:
        """About how many bytes it takes in this process."""
        return len(self.vocabulary.tokens) * _MEMORY_PER_TOKEN

    def keep_in(self, kept: ByteCache[Any], key: Hashable) -> None:
        """One that is too large for the cache takes all of it, or it would be loaded anew for each call."""
        kept.put(key, self, min(self.memory, kept.limit))

    def for_text(self, text: str) -> "Loaded":
        """The same tokenizer, wherever it is best run on this text."""
        return self

    def with_more_time(self, seconds: float) -> "Loaded":
        """For a job that is slow to start, where jobs have a deadline."""
        return self


def read_config(manifest: Manifest, files: Files, patience: Patience = PATIENT) -> dict[str, Any]:
    if manifest.config is None:
        return {}
    data = files.read(manifest.config, patience)
    with library_errors("Its tokenizer_config.json can't be read"):
        if manifest.config.file.endswith(".jinja"):
            return {"chat_template": manifest.template_head + data.decode()}
        return dict(json.loads(data))


class InProcess(Loaded):
    def __init__(self, manifest: Manifest, files: Files, runner: Runner, engine: Engine | None = None) -> None:
        super().__init__(manifest, files, runner)
        self.engine = engine or load_engine(files.read(manifest.source), manifest.options())
        self.vocabulary = self.engine.vocabulary

    def run(self, function: Callable[Concatenate[Engine, Args], Result], *args: Args.args, **kw: Args.kwargs) -> Result:
        return function(self.engine, *args, **kw)

    @property
    def memory(self) -> int:
        return len(self.vocabulary.tokens) * self.engine.memory_per_token

    def for_text(self, text: str) -> Loaded:
        """On a long chunk, the libraries that normalize hold the GIL for seconds, and take a gigabyte."""
        if isinstance(self.runner, Sandbox) and len(text) > LONG_CHUNK_CHARS and not self.engine.keeps_bytes:
            longest = max(map(len, chunks_of(self.engine, text)))
            if longest > LONG_CHUNK_CHARS:
                sandboxed = Sandboxed(self.manifest, self.files, self.runner, self.vocabulary)
                return sandboxed.with_more_time(_SECONDS_FOR_A_LONG_CHUNK)
        return self


def in_process(tokenizer: Loaded) -> InProcess:
    """For the library, and for code that a tokenizer has been sent to. In both, its engine is at hand."""
    assert isinstance(tokenizer, InProcess)
    return tokenizer


class Sandboxed(Loaded):
    """On a server, where a hang or a crash must not take others down."""

    def __init__(self, manifest: Manifest, files: Files, sandbox: Runner, vocabulary: Vocabulary | None = None) -> None:
        super().__init__(manifest, files, sandbox)
        self._extra_seconds: float = _SECONDS_TO_LOAD
        self.vocabulary = vocabulary or self.run(_vocabulary)

    def stream(self, function: Callable[..., Iterable[Result]], *args: Any) -> Iterable[Result]:
        return self.run(_listed, function, args)  # a generator can't leave its process

    def with_more_time(self, seconds: float) -> Loaded:
        patient = Sandboxed(self.manifest, self.files, self.runner, self.vocabulary)
        patient._extra_seconds = self._extra_seconds + seconds
        return patient

    def run(self, function: Callable[Concatenate[Engine, Args], Result], *args: Args.args, **kw: Args.kwargs) -> Result:
        return self.runner.watch(ignore, self._extra_seconds, _call, self, function, args, kw)


# These run in the process that a tokenizer is sent to.


@cache
def _kept_in_this_process() -> ByteCache[InProcess]:
    return ByteCache(Settings().tokenizer_megabytes * MB)


def _arrived(manifest_json: bytes, files: Files) -> InProcess:
    """The manifest itself is sent, and not just its name, which may come to mean another tokenizer."""
    kept = _kept_in_this_process()
    if not (loaded := kept.get(manifest_json)):
        loaded = InProcess(msgspec.json.decode(manifest_json, type=Manifest), files, Runner())
        loaded.keep_in(kept, manifest_json)
    return loaded


def _call(tokenizer: Loaded, function: Callable[..., Result], args: Any, kw: Any) -> Result:
    return tokenizer.run(function, *args, **kw)


def _listed(engine: Engine, function: Callable[..., Iterable[Result]], args: Any) -> list[Result]:
    return list(function(engine, *args))


def _vocabulary(engine: Engine) -> Vocabulary:
    return engine.vocabulary
