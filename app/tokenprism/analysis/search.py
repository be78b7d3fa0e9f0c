"""Search a vocabulary, and say what it is made of."""

import re
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np
import regex

from tokenprism.analysis.scripts import SCRIPTS, scripts_of
from tokenprism.core.vocabulary import Ints, Kind, Mask, Vocabulary, decoded
from tokenprism.errors import TokenprismError
from tokenprism.lazy import cached_property
from tokenprism.phrases import clip

By = Literal["any", "word", "text", "hex", "id", "spelling"]
Sort = Literal["match", "id", "-id", "length", "-length"]
KindName = Literal["", "text", "bytes", "special"]

_SPACE_SPELLINGS = str.maketrans("ĠĊĉ▁", " \n\t ")
_AROUND_A_WORD = regex.compile(r"\A[^\p{L}\p{M}\p{N}]+|[^\p{L}\p{M}\p{N}]+\Z")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2})+")
_HEX_MARKS = re.compile(r"<?0x|\\x|[\s,:>]|^b?['\"]|['\"]$", re.IGNORECASE)


class Total(NamedTuple):
    name: str
    tokens: int
    share_of_most: float


def _totals(counts: dict[str, int]) -> list[Total]:
    return [Total(name, count, count / max(*counts.values(), 1)) for name, count in counts.items()]


class _Haystack:
    """Many short strings, searched at once."""

    def __init__(self, items: list[bytes]) -> None:
        self.lengths = np.fromiter(map(len, items), np.int32, len(items))
        self.data = np.frombuffer(b"".join(items), np.uint8)
        self.owner = np.repeat(np.arange(len(items), dtype=np.int32), self.lengths)

    def holding(self, needle: bytes) -> tuple[Mask, Mask]:
        """The items that hold the needle, and those that are it."""
        places = np.flatnonzero(self.data[: max(len(self.data) - len(needle) + 1, 0)] == needle[0])
        for offset, byte in enumerate(needle):
            places = places[self.data[places + offset] == byte]
            if not len(places):
                break
        found = np.zeros(len(self.lengths), np.bool_)
        first_owners, last_owners = self.owner[places], self.owner[places + len(needle) - 1]
        found[first_owners[first_owners == last_owners]] = True  # a match that runs into the next item is none
        return found, found & (self.lengths == len(needle))


class Index:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary: Vocabulary = proxy(vocabulary)  # so that the index goes when its vocabulary does
        self._bytes = _Haystack(vocabulary.tokens)
        self._spellings = _Haystack([vocabulary.spelling(i).encode() for i in range(len(vocabulary.tokens))])

    def search(
        self, query: str = "", by: By = "any", kind: KindName = "", script: str = "", sort: Sort = "match"
    ) -> Ints:
        vocabulary = self.vocabulary
        found = vocabulary.kinds == Kind[kind.upper()] if kind else vocabulary.kinds != Kind.UNASSIGNED
        exact = np.zeros_like(found)
        if script:
            if script not in SCRIPTS:
                raise TokenprismError(f"There is no script '{clip(script)}'. Choose one of: {', '.join(SCRIPTS)}.")
            found &= self.scripts == SCRIPTS.index(script)
        if query:
            matching, exact = self._matching(query, by)
            found &= matching
        ids = np.flatnonzero(found)
        if sort in ("id", "-id"):
            return ids if sort == "id" else ids[::-1]
        key = ~exact[ids] if sort == "match" else vocabulary.lengths[ids] * (1 if sort == "length" else -1)
        return ids[np.argsort(key, kind="stable")]

    def _matching(self, query: str, by: By) -> tuple[Mask, Mask]:
        found, exact = np.zeros((2, len(self.vocabulary.tokens)), np.bool_)

        def add(haystack: _Haystack, needle: bytes, inside: bool) -> None:
            holding, equal = haystack.holding(needle)
            found[holding if inside else equal] = exact[equal] = True

        if by == "word":
            exact[self.vocabulary.ids_of(query.encode())] = found[self._words.get(_bare_word(query), [])] = True
        if by in ("any", "text"):
            add(self._bytes, query.encode(), inside=True)
        if by in ("any", "spelling"):
            # Any few letters turn up in base64, so there only a whole spelling counts unless asked for.
            add(self._spellings, query.encode(), inside=by == "spelling" or self.vocabulary.spellings is not None)
            if self.vocabulary.spellings is None and (unspelled := query.translate(_SPACE_SPELLINGS)) != query:
                add(self._bytes, unspelled.encode(), inside=True)  # as Hugging Face's copy of this vocabulary has it
        digits = _HEX_MARKS.sub("", query)
        if by in ("any", "hex") and _HEX.fullmatch(digits):
            # A bare word such as "face" is most likely not meant as hex.
            if by == "hex" or digits != query.strip() or not (digits.isalpha() and digits.islower()):
                add(self._bytes, bytes.fromhex(digits), inside=by == "hex" or _is_surely_hex(query))
        elif by == "hex":
            raise TokenprismError(f"'{clip(query)}' is not hex. Write each byte as two digits, such as A6 AC.")
        if by in ("any", "id") and re.fullmatch(r"[0-9]{1,9}", query.strip()):
            found[int(query) : int(query) + 1] = exact[int(query) : int(query) + 1] = True
        elif by == "id":
            raise TokenprismError(f"'{clip(query)}' is not an ID. IDs are whole numbers from 0.")
        return found, exact

    @cached_property
    def _words(self) -> dict[str, list[int]]:
        words: dict[str, list[int]] = {}
        for i in np.flatnonzero(self.vocabulary.kinds == Kind.TEXT).tolist():
            words.setdefault(_bare_word(self.vocabulary.tokens[i].decode()), []).append(i)
        return words

    @cached_property
    def scripts(self) -> Ints:
        return scripts_of(self.vocabulary)

    @cached_property
    def by_kind(self) -> list[Total]:
        counts = np.bincount(self.vocabulary.kinds, minlength=len(Kind))
        return _totals({kind.label: int(counts[kind]) for kind in (Kind.TEXT, Kind.BYTES, Kind.SPECIAL)})

    @cached_property
    def by_script(self) -> list[Total]:
        counts = np.bincount(self.scripts[self.scripts >= 0], minlength=len(SCRIPTS))
        return _totals({SCRIPTS[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable") if counts[i]})


def _bare_word(text: str) -> str:
    """' Yes', '=YES' and '_yes' -> 'yes'"""
    return (_AROUND_A_WORD.sub("", text) or text.strip()).casefold()


def _is_surely_hex(query: str) -> bool:
    """A6AC and `80 99` are, while 2024 and FACE may be meant as they stand."""
    return not (query.strip().isdecimal() or query.strip().isalpha())


def searched_text(query: str, by: By) -> str | None:
    """The text that a query stands for. None for an ID, and for hex that is no whole text."""
    digits = _HEX_MARKS.sub("", query)
    is_hex = _HEX.fullmatch(digits) and (by == "hex" or (by == "any" and _is_surely_hex(query)))
    if is_hex:
        return decoded(bytes.fromhex(digits))
    return None if by in ("id", "hex") else query


_indexes: WeakKeyDictionary[Vocabulary, Index] = WeakKeyDictionary()


def index_of(vocabulary: Vocabulary) -> Index:
    if vocabulary not in _indexes:
        _indexes[vocabulary] = Index(vocabulary)
    return _indexes[vocabulary]
