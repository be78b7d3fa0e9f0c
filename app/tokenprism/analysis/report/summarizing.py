"""From a shard to its summary. This is what a worker runs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Condition

import numpy as np
from cachetools import LRUCache, cached

from tokenprism.analysis.fast_engine import fast_engine, is_worth_loading
from tokenprism.analysis.report.measuring import UNTOLD, Measurer, Measures
from tokenprism.analysis.report.summary import MOST_LISTED, MOST_LONGEST, Flag, Group, Listed, Listing, Summary, Tally
from tokenprism.analysis.report.words import count_words, sample_of_words
from tokenprism.catalog.loaded import Loaded, in_process
from tokenprism.core.encoding import on_threads
from tokenprism.core.vocabulary import Ints, Mask
from tokenprism.limits import TOKENIZERS
from tokenprism.reading.conversation import Conversation
from tokenprism.reading.datasets.shapes import Completion, Sample
from tokenprism.reading.datasets.shards import Row, Shard
from tokenprism.reading.sources import Source

# With a condition, a thread waits for a load that another has begun.
_fast_engine = cached(LRUCache(TOKENIZERS), condition=Condition())(fast_engine)


@dataclass(frozen=True)
class Job:
    """What is the same for every shard."""

    tokenizers: list[Loaded]
    limit: int | None
    size: int  # of the whole data set, by which fastokens is or isn't worth loading
    home: Path


def summarize(job: Job, shard: Shard, samples_words: bool) -> Summary:
    rows, bad = [], []
    for row in shard.rows():
        if isinstance(row, Row):
            rows.append(row)
        else:
            bad.append(Listed(row[0], row[1].reason))
    samples = [sample for row in rows for sample in row.samples]

    def measure(number: int) -> Measures:
        tokenizer = in_process(job.tokenizers[number])
        is_large = is_worth_loading(tokenizer, job.size)
        return Measurer(
            tokenizer, lambda: _fast_engine(tokenizer, True, job.home) if is_large else None, samples
        ).measure()

    measured, word_count = on_threads(measure, range(len(job.tokenizers))), count_words(_texts_of(samples))
    tallies = [_tally(rows, measures, job.limit, word_count) for measures in measured]
    words, has_every_word = sample_of_words(_texts_of(samples)) if samples_words else (Counter[str](), not samples)
    return Summary(tallies, len(rows), Listing(len(bad), bad[:MOST_LISTED]), words, has_every_word)


def _texts_of(samples: Iterable[Sample]) -> Iterator[str]:
    """Each text ends in a line end, so that no word runs from one into the next."""
    for sample in samples:
        if isinstance(sample, str):
            yield sample
        elif isinstance(sample, Completion):
            yield sample.text
        elif isinstance(sample, Conversation):
            yield "\n".join(message.text for message in sample.messages)
        elif isinstance(sample, Source):
            yield from sample.blocks()
        yield "\n"


def _tally(rows: list[Row], measures: Measures, limit: int | None, word_count: int) -> Tally:
    used_ids = np.flatnonzero(measures.uses)
    tally = Tally(used_ids, measures.uses[used_ids], omissions=measures.omissions, is_estimate=measures.is_estimate)
    if not rows:
        return tally
    sample_counts = np.fromiter((len(row.samples) for row in rows), np.int64, len(rows))
    firsts = sample_counts.cumsum() - sample_counts
    reasons = {int(firsts.searchsorted(i, "right")) - 1: reason for i, reason in measures.refusals.items()}
    is_taken = ~np.isin(np.arange(len(rows)), list(reasons))

    def by_row(values: Ints | Mask) -> Ints:
        summed: Ints = np.add.reduceat(values.astype(np.int64), firsts) * is_taken
        return summed

    over = np.maximum(measures.tokens - limit, 0) if limit else np.zeros_like(measures.tokens)
    is_judged = measures.trained != UNTOLD
    flagged = {
        Flag.OVER_LIMIT: by_row(over),
        Flag.REPLY_CUT: by_row(measures.trained_until > (limit or np.inf)),
        Flag.NO_REPLY: by_row(measures.trained == 0),
        Flag.SPECIAL_STRING: by_row(measures.has_special),
        Flag.DOUBLE_BOS: by_row(measures.doubles_bos),
        Flag.LOST_TEXT: by_row(measures.lost),
        Flag.REFUSED: ~is_taken,
    }
    for flag, values in flagged.items():
        found = np.flatnonzero(values)
        tally.flags[flag] = Listing(
            len(found), [Listed(rows[i].place, reasons.get(i)) for i in found[:MOST_LISTED].tolist()]
        )

    tally.totals["words"] = word_count - count_words(_texts_of(s for i in reasons for s in rows[i].samples))
    token_totals = {"cut": over, "trained": measures.trained * is_judged, "judged": measures.tokens * is_judged}
    for name, values in token_totals.items():
        tally.totals[name] = int(by_row(values).sum())
    taken, lengths = np.flatnonzero(is_taken), np.maximum.reduceat(measures.tokens, firsts)
    tally.lengths = Counter(lengths[taken].tolist())
    longest = taken[np.argsort(-lengths[taken], kind="stable")[:MOST_LONGEST]].tolist()
    tally.longest = [(int(lengths[i]), rows[i].place) for i in longest]

    figures = [is_taken, *map(by_row, (measures.size, measures.tokens, measures.lost)), ~is_taken]
    tally.groups = _groups(rows, np.stack(figures))
    return tally


def _groups(rows: list[Row], figures: Ints) -> dict[str, Group]:
    """`figures` has a line for each of a Group's, with an item for each row."""
    first_rows: dict[str, int] = {}
    owners = np.array([first_rows.setdefault(row.group, i) for i, row in enumerate(rows)])
    sums = np.stack([np.bincount(owners, line) for line in figures]).astype(np.int64)
    return {name: Group(rows[i].place, *sums[:, i].tolist()) for name, i in first_rows.items()}
