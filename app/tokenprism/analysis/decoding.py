"""From IDs back to text, and whether that text gives the same IDs again."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from tokenprism.analysis.column import Column
from tokenprism.analysis.comparison import Comparison, Verdict, compare_texts, line_bounds, own_spans, shared_positions
from tokenprism.catalog.loaded import Loaded
from tokenprism.core.encoding import decode, decode_each, encode
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import IGNORED_LABEL, Ints, Kind, Mask, Spacing, Vocabulary, decoded
from tokenprism.errors import TokenprismError

_MOST_NAMED = 5


def column_of_ids(tokenizer: Loaded, ids: Ints) -> Column:
    """Any numbers as tokens."""
    vocabulary = tokenizer.vocabulary
    tokens = Tokenization.of_ids(vocabulary, ids)
    source = vocabulary.join(assigned_ids(tokens))
    return Column(tokenizer.name, tokenizer.title, tokenizer, source, tokens)


def decoded_text(column: Column) -> str | None:
    """What the tokenizer's own decoder gives, or None if the tokens' bytes are not UTF-8."""
    text, tokenizer = decoded(column.source), column.tokenizer
    if text is None or tokenizer is None or tokenizer.vocabulary.spacing is Spacing.NOTHING:
        return text
    return tokenizer.run(decode, assigned_ids(column.tokens))


def first_undecodable(column: Column) -> int:
    """The index of the token that has the first byte which belongs to no whole character."""
    try:
        valid_size = len(column.source.decode().encode())
    except UnicodeDecodeError as error:
        valid_size = error.start
    return int(column.tokens.ends.searchsorted(valid_size, "right"))


def compare_decoded(given: Column, parse_special: bool) -> Comparison:
    """The given IDs and, if their text encodes to other IDs, those beside them."""
    if not (tokenizer := given.tokenizer):
        return compare_texts([given], given.source, mode="decode")
    given = _with_masked_runs_folded(given, tokenizer.vocabulary)
    alone = replace(compare_texts([given], given.source, mode="decode"), decoded=given.source)
    try:
        if (text := decoded_text(given)) is None:
            flagged = _with_cut_characters_flagged(given, [given.source])
            return replace(alone, columns=[flagged], verdict=_not_utf8(given))
        alone = replace(alone, decoded=text.encode())
        again = tokenizer.for_text(text).run(encode, text, parse_special)
    except TokenprismError as error:
        return replace(alone, verdict=Verdict(False, f"The decoded text can't be encoded again. {error}"))
    assigned = assigned_ids(given.tokens)
    if np.array_equal(again, assigned):
        aside = ", less those with no token" if len(assigned) < len(given.tokens) else ""
        return replace(alone, verdict=Verdict(True, f"Encoding the decoded text gives the same IDs{aside}."))
    other = replace(column_of_ids(tokenizer, again), title=f"{given.title}, encoded again")
    return replace(_two_readings([given, other]), decoded=alone.decoded, verdict=_first_difference(given, again))


def compare_batch(given: Column, tokenizer: Loaded, rows: list[Ints]) -> Comparison:
    """Rows one under another. They are not one text, so they aren't encoded again."""
    firsts = np.cumsum([0, *map(len, rows)])
    offsets = np.append(given.tokens.starts, len(given.source))[firsts]
    bounds = np.append(np.union1d(line_bounds(given.source)[:-1], offsets[:-1]), len(given.source))
    names = {int(section): f"row {row}" for row, section in enumerate(bounds[:-1].searchsorted(offsets[:-1]))}
    sources = [given.source[start:end] for start, end in pairwise(offsets)]
    column = _with_cut_characters_flagged(_with_masked_runs_folded(given, tokenizer.vocabulary), sources)
    if tokenizer.vocabulary.spacing is not Spacing.NOTHING:  # so its decoder does more than join the bytes
        has_token = np.split(given.tokens.kinds != Kind.UNASSIGNED, firsts[1:-1])
        texts = tokenizer.run(decode_each, list(map(np.compress, has_token, rows)))
        sources = [raw if decoded(raw) is None else text.encode() for raw, text in zip(sources, texts, strict=True)]
    verdict = Verdict(None, f"These are {len(rows):,} rows. Choose one to see whether it encodes to the same IDs.")
    drawn = Comparison("decode", [column], [bounds], bounds, [own_spans(column)], verdict=verdict, row_names=names)
    return replace(drawn, decoded=b"\n".join(sources))


def with_labels(column: Column, labels: Ints) -> Column:
    """Mark the tokens that are trained on, and those whose label is not their ID."""
    ids = column.tokens.ids
    if len(labels) != len(ids):
        return replace(column, notes=[f"There are {len(labels):,} labels for {len(ids):,} IDs, so none is marked."])
    trained = labels != IGNORED_LABEL
    is_wrong = trained & (labels != ids)
    notes = []
    if is_wrong.any() and np.array_equal(labels[:-1][trained[:-1]], ids[1:][trained[:-1]]):
        notes.append("The labels are shifted by one: each is the next token's ID. Most trainers shift them themselves.")
    elif len(wrong := np.flatnonzero(is_wrong)):
        named = [f"The label at position {i} is {labels[i]}, and not its ID {ids[i]}" for i in wrong[:_MOST_NAMED]]
        notes.append(". ".join(named) + (f", and so for {len(wrong):,} in all." if len(wrong) > _MOST_NAMED else "."))
    return replace(column, trained=trained, flagged=is_wrong, notes=notes)


def _with_masked_runs_folded(column: Column, vocabulary: Vocabulary) -> Column:
    """[-100, -100, -100, 7] -> [-100, 7], at the places [0, 3]. A mask is no fault, so the notes leave it out."""
    ids = column.tokens.ids
    is_masked = ids == IGNORED_LABEL
    notes = absent_ids(vocabulary, column.tokens, besides=is_masked) + column.notes
    if not is_masked.any():
        return replace(column, notes=notes)
    follows_masked = np.append(False, is_masked[:-1])
    kept = np.flatnonzero(~(is_masked & follows_masked))
    trained, flagged = (None if mask is None else mask[kept] for mask in (column.trained, column.flagged))
    tokens, places = Tokenization.of_ids(vocabulary, ids[kept]), np.append(kept, len(ids))
    return replace(column, tokens=tokens, places=places, trained=trained, flagged=flagged, notes=notes)


def _with_cut_characters_flagged(column: Column, rows: list[bytes]) -> Column:
    """`rows` are the column's bytes in parts, across which no character may lie."""
    # Each byte that is part of no character becomes one surrogate, and then a question mark.
    mended = b"".join(row.decode(errors="surrogateescape").encode(errors="replace") for row in rows)
    is_stray = np.frombuffer(column.source, np.uint8) != np.frombuffer(mended, np.uint8)
    flagged = np.zeros(len(column.tokens), np.bool_) if column.flagged is None else column.flagged.copy()
    flagged[column.tokens.ends.searchsorted(np.flatnonzero(is_stray), "right")] = True
    return replace(column, flagged=flagged)


def _not_utf8(column: Column) -> Verdict:
    at = first_undecodable(column)
    sentence = (
        f"These bytes are not valid UTF-8: ID {column.tokens.ids[at]} at position {column.place_of(at)} holds part of "
        "a character that the IDs around it don't complete."
    )
    return Verdict(False, sentence)


def assigned_ids(tokens: Tokenization) -> Ints:
    return np.compress(tokens.kinds != Kind.UNASSIGNED, tokens.ids)


def absent_ids(vocabulary: Vocabulary, tokens: Tokenization, besides: Mask | bool = False) -> list[str]:
    """A note that names the IDs which stand for no token, if there are any."""
    places = np.flatnonzero((tokens.kinds == Kind.UNASSIGNED) & np.logical_not(besides))
    if not len(places):
        return []
    named = [
        f"ID {tokens.ids[i]} at position {i} is {vocabulary.why_absent(int(tokens.ids[i]))}"
        for i in places[:_MOST_NAMED]
    ]
    if len(places) > _MOST_NAMED:
        named.append(f"{len(places) - _MOST_NAMED:,} more have no token")
    return ["; ".join(named) + ". Positions count from 0."]


def _first_difference(column: Column, again: Ints) -> Verdict:
    given, indexes = assigned_ids(column.tokens), np.flatnonzero(column.tokens.kinds != Kind.UNASSIGNED)
    shared = min(len(given), len(again))
    at = int(np.append(np.flatnonzero(given[:shared] != again[:shared]), shared)[0])
    swap = f"{_first_few(again[at:])} in place of {_first_few(given[at:])}"
    position = column.place_of(int(np.append(indexes, len(column.tokens))[at]))
    return Verdict(False, f"Encoding the decoded text gives other IDs. From position {position}: {swap}.")


def _first_few(ids: Ints) -> str:
    listed = ", ".join(map(str, ids[:4])) or "nothing"
    return f"{listed} and so on" if len(ids) > 4 else listed


def _two_readings(columns: list[Column]) -> Comparison:
    bounds = [line_bounds(column.source) for column in columns]
    if len(bounds[0]) != len(bounds[1]):
        bounds = [own[[0, -1]] for own in bounds]  # their lines don't pair up, so each is one section
    positions = shared_positions(list(map(np.diff, bounds)))
    return Comparison("decode", columns, bounds, positions, list(map(own_spans, columns)))
