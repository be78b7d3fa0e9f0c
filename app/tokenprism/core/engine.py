"""What the core needs from a maker's library."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from weakref import proxy

from tokenprism.core.chunks import Cuts
from tokenprism.core.literals import Literals
from tokenprism.core.models import Model
from tokenprism.core.outline import Outline
from tokenprism.core.vocabulary import Ints, Vocabulary
from tokenprism.lazy import cached_property

Part = tuple[str, int | None]  # a stretch of plain text with None, or a literal with its ID


_NO_LITERALS = Literals({})
_MOST_CHARACTERS = 50_000


class _NormalizedAlone(dict[int, str]):
    """What each character becomes by itself, as a table for str.translate that fills as it is used."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = proxy(engine)  # so that an engine is freed as soon as it is let go

    def __missing__(self, code: int) -> str:
        if len(self) >= _MOST_CHARACTERS:
            self.clear()
        return self.setdefault(code, self._engine.normalize(chr(code)))


class Engine(ABC):
    vocabulary: Vocabulary
    keeps_bytes = False  # it may skip text, but never rewrites or adds any
    drops_whitespace = False  # by design, as BERT does between words
    keeps_whitespace = False  # by design, so whitespace that no token holds was lost like any other text
    swallows_whitespace = True  # some literal may take the whitespace beside it
    may_skip = False  # it may drop text that its pattern doesn't match, or that has no token
    has_pre_tokenizer = True
    normalizes_graphemes = True  # its normalizer may take several characters together, as NFC does e and an accent
    memory_per_token = 700  # in bytes, as measured, with the tables that searching and explaining add
    missing = b""  # the bytes that it drops silently, for want of a token

    def __init__(self, special: dict[str, int], added: dict[str, int], whole_words: Collection[str] = ()) -> None:
        self.special, self.added = special, added
        self._literals = {True: Literals(added | special, whole_words), False: Literals(added, whole_words)}
        self.normalized_alone = _NormalizedAlone(self)
        self.key = object()  # for caches, which shouldn't keep the engine itself alive

    def literals(self, parse_special: bool) -> Literals:
        """The strings that are taken from the text as they are, before normalizing."""
        return self._literals[parse_special]

    @abstractmethod
    def encode(self, text: str, *, parse_special: bool, first: bool = True) -> Ints:
        """The library's IDs. `first` is false for each chunk of a long text but the first."""

    @abstractmethod
    def encode_parts(self, parts: Iterable[Part], markers: frozenset[str]) -> Ints:
        """The IDs of a text in whose plain parts the special tokens, and these added ones, are only text."""

    @abstractmethod
    def decode(self, ids: Ints) -> str:
        """The library's text for assigned IDs whose bytes are UTF-8, with special tokens kept and no clean-up."""

    @abstractmethod
    def pre_token_at(self, text: str, ids: Ints, index: int, *, parse_special: bool) -> range | None:
        """Which of a text's tokens come from the same pre-token as the one at `index`."""

    @cached_property
    @abstractmethod
    def cuts(self) -> Cuts | None:
        """None where no cut is proved safe."""

    @cached_property
    @abstractmethod
    def model(self) -> Model | None:
        """None where the model can't be replayed."""

    @abstractmethod
    def outline(self) -> Outline: ...

    def normalize(self, text: str) -> str:
        """The characters that the model gets. Spaces that depend on position are left to the alignment."""
        return text

    def restored_literals(self, parse_special: bool) -> Literals:
        """The special tokens that are found after normalizing, but keep their own bytes: '<l>' for <L>."""
        return _NO_LITERALS

    def unknown_texts(self, text: str, *, parse_special: bool) -> list[bytes]:
        """For each use of the unknown token's ID in a text, the normalized bytes that it stands for.

        It is asked only where the quick guess in align/unknown.py doesn't fit the tokens.
        """
        return []
