"""A report: each shard of a data set goes to a worker, and their summaries are added up in order.

Only a few shards are under way at a time, so memory stays level however long the data set is.
"""

from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from tokenprism.analysis.fast_engine import DisagreementError
from tokenprism.analysis.report.summarizing import Job, summarize
from tokenprism.analysis.report.summary import Summary
from tokenprism.analysis.report.words import CostlyWord, candidates, costly_words
from tokenprism.analysis.report.workers import Pool, Workers
from tokenprism.catalog.loaded import Loaded
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.limits import check_size
from tokenprism.phrases import clip
from tokenprism.reading.datasets.dataset import Dataset
from tokenprism.steps import Step, Watcher

_PACKING = 4  # about how many times as large gzip and Parquet unpack
_WATCH_SECONDS = 0.1


@dataclass(frozen=True)
class Findings:
    """All that a report found. It holds none of the text but its groups' names and its costliest words."""

    tokenizers: list[Loaded]
    limit: int | None
    summary: Summary
    costly: list[list[CostlyWord]]  # for each tokenizer
    files: list[str]
    text_files: set[str]  # those that are one row each
    read_as: str
    fields: list[str]  # that could be chosen as the text
    group_fields: list[str]
    notes: list[str]

    @property
    def memory(self) -> int:
        """About how many bytes it takes."""
        return sum(
            16 * len(t.uses) + 100 * len(t.lengths) + 400 * len(t.groups) + 100_000 for t in self.summary.tallies
        )


def unpacked_size(dataset: Dataset) -> int:
    return dataset.size * (_PACKING if dataset.is_packed else 1)


def run_report(dataset: Dataset, job: Job, pool: Pool, watcher: Watcher, most_unpacked: int | None = None) -> Findings:
    notes = dataset.notes
    with pool as workers:
        try:
            summary = _total(dataset, job, workers, watcher, most_unpacked)
        except DisagreementError as error:
            notes.append(f"{error} So everything was counted again, by the makers' libraries alone.")
            summary = _total(dataset, replace(job, size=0), workers, watcher, most_unpacked)
    if dataset.is_grouped_by_field:
        for tally in summary.tallies:
            tally.ignore_case()
    words, summary.words = candidates(summary.words), Counter()
    costly = [tokenizer.run(costly_words, words) for tokenizer in job.tokenizers]
    fields = list(dataset.fields), list(dataset.group_fields)
    return Findings(
        job.tokenizers, job.limit, summary, costly, dataset.paths, dataset.text_files, dataset.read_as, *fields, notes
    )


def _total(dataset: Dataset, job: Job, workers: Workers, watcher: Watcher, most_unpacked: int | None) -> Summary:
    total, done = None, 0
    for future, packed in _under_way(dataset, job, workers, most_unpacked):
        while not wait([future], _WATCH_SECONDS).done:
            watcher(None)
        with library_errors("A worker failed"):
            summary = future.result()
        if total:
            total.add(summary, len(dataset.paths))
        total, done = total or summary, done + packed
        watcher(Step(f"{total.rows:,} rows", min(done / max(dataset.size, 1), 1)))
    if total and total.rows:
        return total
    if total and total.skipped.rows:
        (file, line, _), reason = total.skipped.rows[0]
        raise TokenprismError(f"No row can be read. {clip(file, 200)}, line {line:,}: {reason}")
    raise TokenprismError("There are no rows to count: the files are empty, or git ignores them.")


def _under_way(
    dataset: Dataset, job: Job, workers: Workers, most_unpacked: int | None
) -> Iterator[tuple[Future[Summary], int]]:
    """Each shard's future, in order, once enough later ones have been started to keep the workers busy."""
    started: deque[tuple[Future[Summary], int]] = deque()
    size = 0
    for number, sized in enumerate(dataset.shards(), 1):
        size += sized.size
        check_size(size, most_unpacked or size, "Unpacked, the data")
        samples_words = number.bit_count() == 1  # the 1st, 2nd, 4th, 8th and so on
        started.append((workers.submit(summarize, job, sized.shard, samples_words), sized.packed))
        if len(started) > 2 * workers.threads:
            yield started.popleft()
    yield from started
