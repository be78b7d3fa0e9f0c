"""Where two models differ on the tokens that both have: in their merges, or in their scores."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import isclose

from tokenprism.analysis.diff.findings import Lead, Side, Topic
from tokenprism.analysis.diff.texts import around_tokens
from tokenprism.core.models import Bpe, Pair, Unigram
from tokenprism.formats.problems import quoted, quoted_list
from tokenprism.phrases import counted

_MOST_NAMED = 3
_SPLITS_OF_A_TOKEN = 1.1  # on average. A list that has every split has about twice as many merges as tokens.


def are_comparable(a: Side, b: Side) -> bool:
    """Whether the two models say the same things, so that comparing them misses nothing."""
    first, second = a.engine.model, b.engine.model
    if isinstance(first, Bpe) and isinstance(second, Bpe):
        return (first.pairs is None) == (second.pairs is None)
    return bool(first and second)


def model_leads(a: Side, b: Side) -> Iterator[Lead]:
    match a.engine.model, b.engine.model:
        case Bpe() as first, Bpe() as second:
            yield from _merges(a, b, first, second)
        case Unigram() as first, Unigram() as second:
            yield from _scores(a, b, first, second)
        case first, second if first and second and type(first) is not type(second):
            kinds = [type(model).__name__.replace("Bpe", "BPE") for model in (first, second)]
            yield Lead(Topic.MODEL, f"{a.title} is {kinds[0]}, and {b.title} is {kinds[1]}.")


def _scores(a: Side, b: Side, first: Unigram, second: Unigram) -> Iterator[Lead]:
    # Some files keep a score in 32 bits, and others in 64.
    ours, theirs = first.scores, second.scores
    tokens = [token for token, score in ours.items() if not isclose(score, theirs.get(token, score), rel_tol=1e-6)]
    if tokens:
        tokens.sort(key=lambda token: -abs(ours[token] - theirs[token]))
        named = "; ".join(
            f"{quoted(token)} has {ours[token]:g} and {theirs[token]:g}" for token in tokens[:_MOST_NAMED]
        )
        details = f"That goes for {counted(len(tokens), 'token')}. In {a.title} and {b.title}, {named}."
        yield Lead(Topic.SCORES, details, around_tokens(tokens, a.vocabulary), frozenset(tokens))


def _merges(a: Side, b: Side, first: Bpe, second: Bpe) -> Iterator[Lead]:
    topic = Topic.SCORES if first.scored and second.scored else Topic.MERGES
    if first.pairs is not None and first.pairs == second.pairs:
        return
    shared = {token for token in first.ids if token in second.ids}
    ours, theirs = _ranks(first, second, shared), _ranks(second, first, shared)
    sentences, tokens, are_all_idle = [], list[bytes](), True
    for side, model, own, other in ((a, first, ours, theirs), (b, second, theirs, ours)):
        only = [pair for pair in own if pair not in other]
        used = [pair for pair in only if _is_ever_made(model, pair)]
        # A rank file stands for every way to split a token, so its idle merges are no difference from a list.
        if listed := used or (only if first.pairs is not None and second.pairs is not None else []):
            named = ", ".join(f"{quoted(left)} + {quoted(right)}" for left, right in listed[:_MOST_NAMED])
            more = " and others" if len(listed) > _MOST_NAMED else ""
            sentences.append(f"Only {side.title} has {counted(len(listed), 'merge')}: {named}{more}.")
            tokens += map(b"".join, listed)
            are_all_idle &= not used
    if reordered := _out_of_order(ours, theirs):
        sentences.append(f"They are made in another order around {quoted_list(reordered)}.")
    if sentences:
        tokens += reordered
        texts = around_tokens(tokens, a.vocabulary)
        yield Lead(topic, " ".join(sentences), texts, frozenset(tokens), are_all_idle and not reordered)


def _ranks(model: Bpe, other: Bpe, shared: set[bytes]) -> Mapping[Pair, float]:
    """The merges that make a shared token, in a form that the other model's can be compared with."""
    if model.pairs is not None:
        return {pair: rank for pair, rank in model.pairs.items() if pair[0] + pair[1] in shared}
    ranks = {token: model.rank(token, b"") for token in model.ids if token in shared}
    if other.pairs is None:  # both rank the token that is made, whatever its parts
        return {(token, b""): rank for token, rank in ranks.items()}
    # A list has either every split of each token, or just the one that training made. Trying whether that is the
    # right one would take seconds, so it is left to the hunt, which in this case runs every token.
    listed = {pair: ranks[token] for pair in other.pairs if (token := pair[0] + pair[1]) in ranks}
    made = set(map(b"".join, listed)) if len(listed) < _SPLITS_OF_A_TOKEN * len(ranks) else set()
    splits = (
        (token[:at], token[at:], rank)
        for token, rank in ranks.items()
        if token not in made
        for at in range(1, len(token))
    )
    return listed | {(left, right): rank for left, right, rank in splits if left in model.ids and right in model.ids}


def _is_ever_made(model: Bpe, pair: Pair) -> bool:
    """What is merged inside a stretch that ends up as one token doesn't depend on what is around it.

    So if "a" + "bc" is not how "abc" alone ends up, that merge is made in no text at all.
    """
    steps = model.merge(b"".join(pair))[1]
    return bool(steps) and (steps[-1].left, steps[-1].right) == pair


def _out_of_order(ours: Mapping[Pair, float], theirs: Mapping[Pair, float]) -> list[bytes]:
    """The tokens of merges that are neighbours in our order, and the other way round in theirs. Ties don't count."""
    ranks = sorted((rank, theirs[pair], pair[0] + pair[1]) for pair, rank in ours.items() if pair in theirs)
    swapped = ((one[2], other[2]) for one, other in pairwise(ranks) if other[1] < one[1] and one[2] != other[2])
    return list(dict.fromkeys(token for tokens in swapped for token in tokens))
