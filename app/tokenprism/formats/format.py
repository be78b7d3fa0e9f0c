"""What every file format says of itself: how it is told, read, loaded, checked, repaired and extended."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from tokenprism.core.engine import Engine
from tokenprism.core.models import Pair
from tokenprism.errors import TokenprismError
from tokenprism.formats.config import Config
from tokenprism.formats.options import ChatFormat, FormatName, Options
from tokenprism.formats.problems import Blocker, Problem
from tokenprism.phrases import clip

OwnEngine = TypeVar("OwnEngine", bound=Engine)

WANTED = (
    "Bring a model's folder, or a tokenizer.json, a SentencePiece .model, a Tekken file, a rank file, a GGUF, "
    "a vocab.txt, or a vocab.json with its merges.txt."
)


@dataclass(frozen=True)
class File:
    """A file that someone brought, decoded as far as it goes."""

    name: str
    data: bytes  # a text file's are UTF-8, with no byte-order mark
    text: str | None = None  # None for a binary file
    json: Any = None


@dataclass(frozen=True)
class Hints:
    """What came with a vocabulary file."""

    config: Config = field(default_factory=Config)
    merges: File | None = None  # the other half of a vocab.json
    pattern: str = ""
    special: list[tuple[str, int | None]] = field(default_factory=list)  # typed, each with its ID if it has one
    known: Options | None = None  # those of the catalogue's tokenizer that has this very file


@dataclass(frozen=True)
class Unsaved:
    """A tokenizer that is ready to be loaded or stored."""

    data: bytes
    options: Options
    config: dict[str, Any] = field(default_factory=dict)  # the part of tokenizer_config.json that chat needs
    problems: list[Problem] = field(default_factory=list)  # found while reading or making it
    notes: list[str] = field(default_factory=list)  # to be shown wherever it is used
    chat: ChatFormat | None = None  # a maker's format, which a copy has from its original
    originals: bytes | None = None  # a zip of the files as they were brought, if transformers has a reading of them
    file_name: str | None = None  # where that matters: Mistral's formatter reads its version from the name


@dataclass(frozen=True)
class NewToken:
    content: str
    special: bool = False
    normalized: bool | None = None  # by default, as in the library: unless it is special


def already_a_token(token: NewToken) -> TokenprismError:
    return TokenprismError(f"`{clip(token.content)}` is already a special or added token here.")


@dataclass(frozen=True)
class Addition:
    """A token or a merge that a repair adds."""

    id: int
    data: bytes
    parts: Pair | None  # None for a single byte


class Readable(ABC):
    """A kind of vocabulary file that can be brought. Reading it gives a tokenizer in some Format."""

    title: str
    file_names: tuple[str, ...]  # what a model's folder calls it. The store uses the first.
    takes_special_tokens = False  # its file has none, so the user may type them

    @abstractmethod
    def recognizes(self, file: File) -> bool:
        """By its content alone."""

    @abstractmethod
    def read(self, file: File, hints: Hints) -> Unsaved: ...


class Format(Readable, Generic[OwnEngine]):
    """A kind of vocabulary file that is stored and run as it is."""

    name: FormatName
    holds_everything = False  # its file needs no manifest beside it
    can_repair = False
    ranks_pairs = False  # a merge is ranked by its two parts, and not by the token that they make
    without_a_byte = "loses it silently"  # what its library does to text that needs a byte which has no token

    @abstractmethod
    def load(self, data: bytes, options: Options) -> OwnEngine: ...

    def blockers(self, unsaved: Unsaved) -> list[Blocker]:
        return []

    def despite_blockers(self, unsaved: Unsaved) -> Unsaved | None:
        """A stand-in that loads, so that the rest can still be checked. None if no finding on one would hold."""
        return None

    def for_samples(self, engine: OwnEngine) -> Engine:
        """The engine on which sample texts are tried, to see whether text gets lost."""
        return engine

    def for_fastokens(self, engine: OwnEngine) -> Callable[[], bytes] | None:
        """What makes a tokenizer.json that counts as this does, if it is a byte-level BPE that skips no text."""
        return None

    def quirks(self, engine: OwnEngine) -> list[Problem]:
        """The problems that only this format's library has."""
        return []

    def repaired(self, unsaved: Unsaved, engine: OwnEngine, additions: list[Addition]) -> Unsaved:
        """With these tokens and merges written into its file. Only for a format that `can_repair`."""
        raise NotImplementedError

    def extended(self, unsaved: Unsaved, engine: OwnEngine, tokens: list[NewToken]) -> Unsaved:
        """With more tokens. Most files have no place for them, so they go in the options, and thus in the manifest."""
        if any(token.normalized for token in tokens):
            raise TokenprismError(
                "Only a tokenizer.json can match added tokens after normalizing. Turn `normalized` off."
            )
        special, added = dict(unsaved.options.special), dict(unsaved.options.added)
        next_id = len(engine.vocabulary.tokens)
        for token in tokens:
            if token.content in engine.literals(parse_special=True).ids:
                raise already_a_token(token)
            table = special if token.special else added
            if not token.special and (known := engine.vocabulary.ids_of(token.content.encode())):
                table[token.content] = known[-1]  # it keeps its ID, and is now always cut out as itself
            else:
                table[token.content] = next_id
                next_id += 1
        return replace(unsaved, options=replace(unsaved.options, special=special, added=added))
