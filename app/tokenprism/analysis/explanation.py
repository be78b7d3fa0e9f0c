"""Why a token was cut where it was: a replay of the model, shown only if it ends in the engine's own tokens."""

from dataclasses import dataclass, field, replace
from math import isclose
from typing import Literal

from tokenprism.core.encoding import tokenize_chunks
from tokenprism.core.engine import Engine
from tokenprism.core.models import Bpe, Unigram, WordPiece
from tokenprism.core.vocabulary import Ints, Kind, Vocabulary

_REACH = 200  # bytes replayed on each side of a token; a run of tokens replays the same alone as in its pre-token

How = Literal["literal", "unknown", "fallback", "whole", "merged", "unigram", "wordpiece", "unavailable"]


@dataclass(frozen=True)
class Node:
    """A token in a tree of merges. A leaf has no parts."""

    data: bytes
    id: int | None
    parts: tuple["Node", ...] = ()
    rank: float | None = None
    step: int | None = None  # counted from 1, through the whole pre-token


@dataclass(frozen=True)
class Explanation:
    how: How
    ids: list[int]  # the engine's tokens, around and with this one
    focus: int = 0  # which of them this one is
    scope: Literal["pre-token", "part", "word", "token"] = "token"  # what they make up
    trees: list[Node] = field(default_factory=list)  # one for each of the IDs
    scored: bool = False  # ranks are negated scores
    scores: list[float] = field(default_factory=list)  # one for each of the IDs
    rival: list[tuple[bytes, float]] = field(default_factory=list)  # the best cut without this token

    @property
    def total_score(self) -> float:
        return sum(self.scores)

    @property
    def rival_score(self) -> float:
        return sum(score for _, score in self.rival)


def explain(engine: Engine, text: str, parse_special: bool, index: int, token_id: int) -> Explanation:
    """Explain the token at an index of a text's tokens. If that is not `token_id`, the ID is explained alone."""
    for chunk, tokens in tokenize_chunks(engine, text, parse_special):
        if index < len(tokens):
            if index < 0 or tokens.ids[index] != token_id:
                break
            if tokens.kinds[index] == Kind.UNKNOWN:
                return Explanation("unknown", [token_id])
            if _is_modelled(engine.vocabulary, token_id):
                pre_token = engine.pre_token_at(chunk, tokens.ids, index, parse_special=parse_special)
                if pre_token:
                    return _in_pre_token(engine, tokens.ids, index, pre_token)
            break
        index -= len(tokens)
    return explain_alone(engine, token_id)


def explain_alone(engine: Engine, token_id: int) -> Explanation:
    if engine.vocabulary.fallback[token_id]:
        return Explanation("fallback", [token_id])
    if not _is_modelled(engine.vocabulary, token_id):
        return Explanation("literal", [token_id])
    return _replay(engine, Explanation("unavailable", [token_id]))


def _is_modelled(vocabulary: Vocabulary, token_id: int) -> bool:
    return not (vocabulary.literal[token_id] or vocabulary.fallback[token_id] or token_id == vocabulary.unknown)


def _in_pre_token(engine: Engine, ids: Ints, index: int, pre_token: range) -> Explanation:
    vocabulary = engine.vocabulary

    def starts_word(i: int) -> bool:
        return not engine.has_pre_tokenizer and vocabulary.tokens[ids[i]].startswith(b" ")

    def joins(i: int, run: slice) -> bool:
        return i in pre_token and _is_modelled(vocabulary, ids[i]) and vocabulary.lengths[ids[run]].sum() <= _REACH

    first, stop = index, index + 1
    while not starts_word(first) and joins(first - 1, slice(first - 1, index)):
        first -= 1
    while joins(stop, slice(index + 1, stop + 1)) and not starts_word(stop):
        stop += 1
    found = Explanation("unavailable", ids[first:stop].tolist(), index - first, "word")
    if engine.has_pre_tokenizer:
        found = replace(found, scope="pre-token" if range(first, stop) == pre_token else "part")
    return _replay(engine, found)


def _replay(engine: Engine, found: Explanation) -> Explanation:
    """`found` comes as "unavailable", and stays so unless the plain model arrives at its IDs."""
    tokens = [engine.vocabulary.tokens[token_id] for token_id in found.ids]
    match model := engine.model if sum(map(len, tokens)) <= 10 * _REACH else None:
        case Bpe():
            return _replay_merges(model, tokens, found)
        case Unigram():
            return _replay_scores(model, tokens, found)
        case WordPiece() if found.scope == "token" or model.match(b"".join(tokens)) == found.ids:
            return replace(found, how="wordpiece")
    return found


def _replay_merges(model: Bpe, tokens: list[bytes], found: Explanation) -> Explanation:
    trees = _trees(model, b"".join(tokens))
    agrees = [tree.id for tree in trees] == found.ids
    found = replace(found, trees=trees if agrees else [], scored=model.scored)
    if model.takes_whole and len(tokens) == 1 and (found.scope == "pre-token" or not agrees):
        return replace(found, how="whole")
    return replace(found, how="merged") if agrees else found


def _replay_scores(model: Unigram, tokens: list[bytes], found: Explanation) -> Explanation:
    data = b"".join(tokens)
    if not all(token in model.scores for token in tokens):
        return found
    # Totals are compared, and not cuts, because two cuts may tie and then rounding picks one.
    if found.scope != "token" and not isclose(model.total(model.best(data) or []), model.total(tokens), abs_tol=1e-4):
        return found
    start = sum(map(len, tokens[: found.focus]))
    rival = model.best(data, without=(start, start + len(tokens[found.focus]))) or []
    scores = [model.scores[token] for token in tokens]
    return replace(found, how="unigram", scores=scores, rival=[(part, model.scores[part]) for part in rival])


def _trees(model: Bpe, data: bytes) -> list[Node]:
    nodes = [Node(leaf, model.ids.get(leaf)) for leaf in model.leaves(data)]
    for step, merge in enumerate(model.merge(data)[1], 1):
        joined, pair = merge.left + merge.right, slice(merge.position, merge.position + 2)
        nodes[pair] = [Node(joined, model.ids.get(joined), tuple(nodes[pair]), merge.rank, step)]
    return nodes
