"""A whole data set, repository or set of languages in several tokenizers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from tokenprism.analysis.report import workers
from tokenprism.analysis.report.figures import ReportFigures, Viewpoint
from tokenprism.analysis.report.running import Findings, run_report, unpacked_size
from tokenprism.analysis.report.summarizing import Job
from tokenprism.catalog.catalog import DEFAULTS, Catalog
from tokenprism.catalog.loaded import InProcess, Loaded
from tokenprism.errors import TokenprismError
from tokenprism.library.calls import default_catalog, load_all
from tokenprism.library.counts import PathLike
from tokenprism.limits import MB, UNPACKED_BYTES
from tokenprism.reading.datasets.dataset import Choices, Dataset
from tokenprism.reading.sources import of_paths
from tokenprism.reading.text_files import known_encoding
from tokenprism.render.documents import notebook_html
from tokenprism.render.report.exports import report_context, report_csv, report_html, report_json, report_svg
from tokenprism.render.report.terminal import report_lines
from tokenprism.steps import Watcher, ignore

# Bytes of plain text, summed over the tokenizers. Less is done before another process would have loaded them.
_SMALL_ON_A_SERVER, _SMALL = 4 * MB, 16 * MB


@dataclass(frozen=True, repr=False)
class Report:
    figures: ReportFigures

    def to_dict(self) -> dict[str, Any]:
        """The API's answer."""
        return report_json(self.figures)

    def to_html(self) -> str:
        """A page that needs no other file."""
        return report_html(self.figures)

    def to_csv(self) -> str:
        return report_csv(self.figures)

    def to_svg(self) -> str:
        """The main chart, for a slide."""
        return report_svg(self.figures)

    def __repr__(self) -> str:
        totals = ", ".join(f"{column.tokens:,} tokens in {column.name}" for column in self.figures.columns)
        return f"<Report of {self.figures.summary.rows:,} rows: {totals}>"

    def __str__(self) -> str:
        return "\n".join(report_lines(self.figures))

    def _repr_html_(self) -> str:
        return notebook_html("files/_report.html", "report", **report_context(self.figures))


def report(
    paths: PathLike | Sequence[PathLike],
    tokenizers: Any = DEFAULTS,
    *,
    limit: int | None = None,
    field: str | None = None,
    group_by: str | None = None,
    as_text: bool = False,
    encoding: str = "utf-8",
    baseline: str = "",
    prices: Sequence[float] = (),
    dask: str | None = None,
    watcher: Watcher = ignore,
) -> Report:
    """Files and folders of any size: text, JSON Lines, JSON, CSV, TSV and Parquet, gzipped or not.

    `field` says what to count, where that could be several things, and `as_text` takes each file as one text.
    `group_by` is "file", "folder" or a field. `baseline` names the group or tokenizer that the others are compared
    with. `prices` has the price of a million tokens for each tokenizer. `dask` is the address of a cluster's scheduler.
    """
    sources, unread = of_paths([paths] if isinstance(paths, str | os.PathLike) else paths, known_encoding(encoding))
    dataset = Dataset(sources, Choices(field, group_by, as_text), unread)
    loaded = [tokenizer.loaded for tokenizer in load_all(tokenizers)]
    viewpoint = Viewpoint(baseline, priced(loaded, prices))
    return Report(ReportFigures(findings_of(default_catalog(), dataset, loaded, limit, watcher, dask), viewpoint))


def priced(tokenizers: list[Loaded], prices: Sequence[float]) -> Mapping[str, float]:
    if len(prices) not in (0, 1, len(tokenizers)) or not all(0 <= price < 1e9 for price in prices):
        raise TokenprismError("Give one price for all the tokenizers or one for each, in dollars for a million tokens.")
    return {tokenizer.name: prices[i % len(prices)] for i, tokenizer in enumerate(tokenizers) if prices}


def findings_of(
    catalog: Catalog,
    dataset: Dataset,
    tokenizers: list[Loaded],
    limit: int | None,
    watcher: Watcher,
    dask: str | None = None,
) -> Findings:
    if limit is not None and not (isinstance(limit, Integral) and 0 < limit < 2**31):
        raise TokenprismError("The limit must be a whole number of tokens, from 1.")
    tokenizers = list({id(tokenizer.manifest): tokenizer for tokenizer in tokenizers}.values())
    size = unpacked_size(dataset)
    job, work = Job(tokenizers, limit, size, catalog.files.home), size * len(tokenizers) * dataset.effort
    if catalog.sandboxed:
        # On a server, the user's own tokenizers and all templates must run in the sandbox, however small the data.
        is_plain = dataset.effort == 1 and all(isinstance(tokenizer, InProcess) for tokenizer in tokenizers)
        is_small = is_plain and work < _SMALL_ON_A_SERVER and not dataset.is_packed
        pool = workers.in_this_process() if is_small else workers.in_the_sandbox(catalog.jobs)
        return run_report(dataset, job, pool, watcher, UNPACKED_BYTES)
    if dask:
        return run_report(dataset, job, workers.on_dask(dask), watcher)
    has_many_chats = dataset.effort > 1 and work >= _SMALL
    return run_report(
        dataset, job, workers.in_other_processes() if has_many_chats else workers.in_this_process(), watcher
    )
