"""The tokens that two tokenizers don't share, compared by their bytes and not by their spelling."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from tokenprism.analysis.diff.findings import Lead, ScriptOverlap, Side, Topic
from tokenprism.analysis.diff.texts import around_literals, around_tokens
from tokenprism.analysis.scripts import SCRIPTS, scripts_of
from tokenprism.core.vocabulary import Kind, Vocabulary
from tokenprism.formats.problems import quoted, quoted_list
from tokenprism.phrases import counted

_Key = tuple[bytes, int]  # a token's bytes and its form: BERT's "cup" is not "##cup", nor is Llama's "A" its <0x41>
_MOST_NAMED, _MOST_LISTED = 4, 12
_FLAGS = {
    "special": "is special, and not just added, so it can be taken as plain text",
    "lstrip": "takes the whitespace before it",
    "rstrip": "takes the whitespace after it",
    "single_word": "is found only as a whole word",
    "normalized": "is looked for after normalizing",
}


def token_leads(a: Side, b: Side) -> Iterator[Lead]:
    """On ordinary tokens. A token that is special or added on either side is left to `literal_leads`."""
    literal = {side.vocabulary.tokens[i] for side in (a, b) for i in side.literals.values()}
    both = enumerate(zip_longest(_keys(a.vocabulary), _keys(b.vocabulary), fillvalue=(b"", 0)))
    unequal = [(i, keys) for i, keys in both if keys[0] != keys[1]]
    ids_a, ids_b = ({keys[n]: i for i, keys in unequal if keys[n][0] and keys[n][0] not in literal} for n in (0, 1))

    only = [[key[0] for key in own if key not in other] for own, other in ((ids_a, ids_b), (ids_b, ids_a))]
    if any(only):
        sentences = (
            f"Only {side.title} has {counted(len(tokens), 'token')}: {quoted_list(tokens)}."
            for side, tokens in zip((a, b), only, strict=True)
            if tokens
        )
        tokens = only[0] + only[1]
        texts = around_tokens(tokens, (a if only[0] else b).vocabulary)
        yield Lead(Topic.MISSING_TOKENS, " ".join(sentences), texts, frozenset(tokens))
    if moved := [key for key in ids_a if key in ids_b]:
        shifts = {ids_b[key] - ids_a[key] for key in moved}
        named = "; ".join(f"{quoted(key[0])} is {ids_a[key]} and {ids_b[key]}" for key in moved[:_MOST_NAMED])
        details = f"That goes for {counted(len(moved), 'token')}. In {a.title} and {b.title}, {named}."
        if len(shifts) == 1 and len(moved) > 1:
            details += f" Each is shifted by {shifts.pop():+,}."
        yield Lead(Topic.RENUMBERED_TOKENS, details, around_tokens([key[0] for key in moved], a.vocabulary))


def _keys(vocabulary: Vocabulary) -> Iterator[_Key]:
    return zip(vocabulary.tokens, (vocabulary.continues + 2 * vocabulary.fallback).tolist(), strict=True)


def literal_leads(a: Side, b: Side) -> Iterator[Lead]:
    sentences, differing = [], []

    def note(literals: list[str], sentence: str) -> None:
        if literals:
            differing.extend(literals)
            sentences.append(sentence.replace("{}", quoted_list([text.encode() for text in literals], _MOST_NAMED), 1))

    shared = [text for text in a.literals if text in b.literals]
    for text in (renumbered := [text for text in shared if a.literals[text] != b.literals[text]])[:_MOST_NAMED]:
        note([text], f"{{}} is {a.literals[text]} in {a.title}, and {b.literals[text]} in {b.title}.")
    note(renumbered[_MOST_NAMED:], "So it goes for {}.")
    for own, other in ((a, b), (b, a)):
        note([text for text in own.literals if text not in other.literals], f"Only {own.title} sets apart {{}}.")
        theirs = {**other.outline.flags, "special": other.engine.special}
        for flag, having in {**own.outline.flags, "special": own.engine.special}.items():
            if flag != "normalized" or flag in theirs:  # which only one library has, and sets by default
                only_here = [text for text in shared if text in having and text not in theirs.get(flag, ())]
                note(only_here, f"Only in {own.title}, {'each of ' if len(only_here) > 1 else ''}{{}} {_FLAGS[flag]}.")
    if sentences:
        tokens = frozenset(text.encode() for text in differing)
        yield Lead(Topic.SPECIAL_TOKENS, " ".join(sentences), around_literals(dict.fromkeys(differing)), tokens)


def overlap(a: Vocabulary, b: Vocabulary) -> list[ScriptOverlap]:
    """By script, the largest first. Tokens with the same bytes count once."""
    names = [*SCRIPTS, "Not decodable", "Special"]
    groups: dict[str, tuple[dict[bytes, int], dict[bytes, int]]] = {name: ({}, {}) for name in names}
    for number, vocabulary in enumerate((a, b)):
        others = [vocabulary.kinds == Kind.BYTES, vocabulary.kinds == Kind.SPECIAL]
        places = np.select(others, [len(SCRIPTS), len(SCRIPTS) + 1], scripts_of(vocabulary)).tolist()
        for i, (token, place) in enumerate(zip(vocabulary.tokens, places, strict=True)):
            if token:
                groups[names[place]][number].setdefault(token, i)
    rows = []
    for name, (in_a, in_b) in groups.items():
        only_a, only_b = (
            [i for token, i in own.items() if token not in other] for own, other in ((in_a, in_b), (in_b, in_a))
        )
        counts = len(in_a) - len(only_a), len(only_a), len(only_b)
        if any(counts):
            rows.append(ScriptOverlap(name, *counts, only_a[:_MOST_LISTED], only_b[:_MOST_LISTED]))
    return sorted(rows, key=lambda row: -(row.shared + row.only_a + row.only_b))
