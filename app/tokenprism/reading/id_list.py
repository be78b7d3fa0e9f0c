"""Which of a paste's lists is meant, and its IDs."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from tokenprism.core.vocabulary import Ints, Vocabulary
from tokenprism.errors import TokenprismError
from tokenprism.formats.tokenizer_json.pipeline import spell_bytes
from tokenprism.phrases import clip
from tokenprism.reading.id_finder import Listed, find_lists, tidy
from tokenprism.reading.id_numbers import whole_numbers

_NAMES_IDS = re.compile(r"(?i)(?:\A| |_|\b)(?<!type_)(?<!position_)(?<!word_)(?<!label_)(?:ids|tokens)(?:\[\d+\])?\Z")
_NAMES_LABELS = re.compile(r"(?i)\blabels(?:\[\d+\])?\Z")
_WORDS = re.compile(r"\[?[^\W_][^\n]*")
NOT_IDS = "`ids` must be a string, or one flat list of whole numbers of a few digits."
_HOW_TO_CHOOSE = "Paste just one, or name it as the `choice`."
_MOST_NAMED = 8


@dataclass(frozen=True)
class Pasted:
    choices: list[Listed]
    rows: list[Listed]  # what is read: one list, the rows of a batch, or none if the user has to choose
    labels: list[Listed]  # a training batch's, one for each row, or else none
    skipped: list[str]  # the first few things that are not read

    def check_choice(self, choice: str | None, how_to_choose: str) -> None:
        if choice and [listed.name for listed in self.rows] != [choice]:
            raise self.refusal(f"None is named `{clip(choice)}`.")
        if self.choices and not self.rows:
            raise self.refusal(how_to_choose)

    def refusal(self, how_to_choose: str) -> TokenprismError:
        names = ", ".join(f"`{clip(listed.name)}`" for listed in self.choices[:_MOST_NAMED])
        more = " and others" if len(self.choices) > _MOST_NAMED else ""
        return TokenprismError(f"There are {len(self.choices):,} lists here: {names}{more}. {how_to_choose}")


def read_ids(ids: Iterable[int] | str, vocabulary: Vocabulary, choice: str | None = None) -> tuple[Ints, list[str]]:
    """The IDs of a paste, list, array or tensor, and what else a paste held. `choice` names one of its lists."""
    if isinstance(ids, str):
        pasted = read_paste(ids, choice)
        pasted.check_choice(choice, _HOW_TO_CHOOSE)
        if len(pasted.rows) > 1:
            raise pasted.refusal(_HOW_TO_CHOOSE)
        found = ids_of(pasted.rows[0], vocabulary) if pasted.rows else np.zeros(0, np.int64)
        return found, [*(labels.name for labels in pasted.labels), *pasted.skipped]
    with suppress(TypeError, ValueError):
        # A tensor's own tolist() also works if it is on a GPU.
        array = ids if isinstance(ids, np.ndarray) else np.array(ids.tolist() if hasattr(ids, "tolist") else list(ids))
        if array.ndim == 1 and (array.dtype.kind in "iu" or not len(array)):
            return array.astype(np.int64, copy=False), []
    raise TokenprismError(NOT_IDS)


def read_paste(text: str, choice: str | None = None) -> Pasted:
    lists = find_lists(text := tidy(text))
    if not lists and text.strip():
        whole_numbers(text.strip().rpartition("\n")[2])  # which names what is no ID
    rows = [listed for listed in lists if listed.name == choice] or _meant(lists)
    labels = _labels_of(rows, lists)
    return Pasted(lists, rows, labels, _skipped(text, lists, [*rows, *labels]) if rows else [])


def _meant(lists: list[Listed]) -> list[Listed]:
    """The only batch that is named as token IDs, or else the only one. A single list is a batch of one row."""
    batches = _batches(lists)
    pieces = [rows for rows in batches if rows[0].has_strings]
    numbers = [rows for rows in batches if not rows[0].has_strings]
    named = [rows for rows in numbers if _NAMES_IDS.search(rows[0].label)]
    # `tokens: 3` may be an ID or a count, so beside a real list it is a second choice.
    likeliest = _real(named) or named + (_real(numbers) or pieces) or numbers
    return likeliest[0] if len(likeliest) == 1 else []


def _batches(lists: list[Listed]) -> list[list[Listed]]:
    """Lists of one kind with one label are the rows of a batch. A stray number among them is no row."""
    alike = defaultdict(list)
    for listed in lists:
        alike[_stem(listed.label), listed.kind].append(listed)
    return [[row for row in rows if not row.is_stray] or rows for rows in alike.values()]


def _real(batches: list[list[Listed]]) -> list[list[Listed]]:
    """Those that are more than a stray number or an empty list."""
    return [rows for rows in batches if any(row.body.strip() and not row.is_stray for row in rows)]


def _stem(label: str) -> str:
    return label.partition("[")[0]


def _labels_of(rows: list[Listed], lists: list[Listed]) -> list[Listed]:
    labels = [listed for listed in lists if _NAMES_LABELS.search(listed.label) and not listed.has_strings]
    if not rows or not _NAMES_IDS.search(rows[0].label):
        return []
    all_rows = [listed for listed in lists if _stem(listed.label) == _stem(rows[0].label)]
    paired = dict(zip(all_rows, labels, strict=True)) if len(labels) == len(all_rows) else {}
    return [paired[row] for row in rows] if paired else []


def _skipped(text: str, lists: list[Listed], used: list[Listed]) -> list[str]:
    """The other lists by name, a whole batch by its label, and the words around the lists as they were written."""
    is_used, read_from = set(used), {"", *(listed.label for listed in used)}
    skipped = [row.name if row.label in read_from else row.label for row in lists if row not in is_used]
    for before, after in islice(pairwise([None, *lists, None]), _MOST_NAMED):
        between = text[before.end if before else 0 : after.start if after else len(text)]
        if after and after.label and after.label in between:
            between = between.rpartition(after.label)[0]
        skipped += (clip(words.strip(" \"',:=({").rstrip("([")) for words in _WORDS.findall(between[:400]))
    return list(dict.fromkeys(skipped))[:_MOST_NAMED]


def ids_of_each(lists: list[Listed], vocabulary: Vocabulary) -> list[Ints]:
    return [ids_of(listed, vocabulary) for listed in lists]


def ids_of(listed: Listed, vocabulary: Vocabulary) -> Ints:
    return _ids_of_pieces(listed.body, vocabulary) if listed.has_strings else whole_numbers(listed.body)


def _ids_of_pieces(body: str, vocabulary: Vocabulary) -> Ints:
    """['Ġtide'] as the vocabulary's file spells it, as Hugging Face's copy of it does, or as plain text."""
    try:
        pieces = [piece.encode("utf-16", "surrogatepass").decode("utf-16") for piece in ast.literal_eval(body)]
    except (ValueError, SyntaxError, MemoryError):
        raise TokenprismError("This list of pieces can't be read. It may be cut short, or lack a comma.") from None
    spellings: list[Callable[[int], str]] = [
        lambda i: spell_bytes(vocabulary.tokens[i]),
        lambda i: vocabulary.tokens[i].decode(errors="surrogateescape"),
    ]
    if vocabulary.spellings is not None:
        spellings.insert(0, vocabulary.spelling)
    unknown = []
    for spell in spellings:
        table = {spell(i): i for i in range(len(vocabulary.tokens)) if vocabulary.tokens[i]}
        if not (missing := [i for i, piece in enumerate(pieces) if piece not in table]):
            return np.array([table[piece] for piece in pieces], np.int64)
        unknown.append(missing)
    at = min(unknown, key=len)[0]
    raise TokenprismError(f"The piece `{clip(pieces[at])}` at position {at} is no token of this tokenizer.")
