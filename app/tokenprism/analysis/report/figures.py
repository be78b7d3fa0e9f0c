"""The figures that a report shows, worked out from what it found."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os.path import commonprefix

import numpy as np

from tokenprism.analysis.report.running import Findings
from tokenprism.analysis.report.summary import Flag, Group, Listing
from tokenprism.lazy import cached_property
from tokenprism.phrases import clip, counted

PERCENTILES = (50, 90, 99)
BY_TOKENIZER, BY_GROUP = "tokenizer:", "group:"  # how a baseline's name begins

_MOST_COMMON = 24
_SLIGHT_LOSS = 0.01  # up to this share, a count is still worth comparing
_ENGLISH = re.compile(r"(?i)(.*/)?(en|eng|english)([-_.].*)?")


@dataclass(frozen=True)
class Viewpoint:
    """What can be changed without counting again."""

    baseline: str = ""
    prices: Mapping[str, float] = field(default_factory=dict)  # of a million tokens, by tokenizer


class ColumnFigures:
    def __init__(self, findings: Findings, number: int, viewpoint: Viewpoint) -> None:
        self.tokenizer, self.tally = findings.tokenizers[number], findings.summary.tallies[number]
        self.name, self.title, self.costly = self.tokenizer.name, self.tokenizer.title, findings.costly[number]
        self.rows, self.tokens, self.size, self.lost = map(self.tally.total, ("rows", "tokens", "size", "lost"))
        self.price, self._totals = viewpoint.prices.get(self.name), self.tally.totals
        self.words, self.cut = self._totals["words"], self._totals["cut"]
        self.longest = max(self.tally.lengths, default=0)

    @cached_property
    def percentiles(self) -> dict[int, int]:
        return {percent: self.tally.percentile(percent) for percent in PERCENTILES}

    @property
    def per_word(self) -> float | None:
        return self.tokens / self.words if self.words else None

    @property
    def per_byte(self) -> float | None:
        return self.tokens / self.size if self.size else None

    @property
    def share_lost(self) -> float:
        return min(self.lost / max(self.size, 1), 1)

    @property
    def share_used(self) -> float:
        """Of the vocabulary."""
        return len(self.tally.used_ids) / self.tokenizer.vocabulary.size

    def cost_of(self, tokens: int) -> float | None:
        return None if self.price is None else tokens * self.price / 1e6

    @property
    def trained(self) -> int | None:
        """None unless some row tells which tokens are."""
        return self._totals["trained"] if self._totals["judged"] and not self.tally.is_estimate else None

    @property
    def share_trained(self) -> float:
        return self._totals["trained"] / max(self.tokens, 1)

    @property
    def untrained(self) -> int:
        return self._totals["judged"] - self._totals["trained"]

    @property
    def notes(self) -> list[str]:
        return [f"{note} That goes for {counted(rows, 'chat')}." for note, rows in self.tally.omissions.most_common(5)]

    def flagged(self, flag: Flag) -> Listing:
        return self.tally.flags.get(flag, Listing())

    @property
    def rows_over(self) -> int:
        return self.flagged(Flag.OVER_LIMIT).count

    @property
    def share_over(self) -> float:
        return self.rows_over / max(self.rows, 1)

    @property
    def share_cut(self) -> float:
        return self.cut / max(self.tokens, 1)

    @cached_property
    def commonest(self) -> list[tuple[int, int]]:
        """IDs, each with its number of uses."""
        first = np.argsort(-self.tally.uses, kind="stable")[:_MOST_COMMON]
        return list(zip(self.tally.used_ids[first].tolist(), self.tally.uses[first].tolist(), strict=True))


@dataclass(frozen=True)
class Cell:
    group: Group
    times: float | None  # the baseline's tokens. None if either of the two lacks much of its text.


class ReportFigures:
    def __init__(self, findings: Findings, viewpoint: Viewpoint) -> None:
        self.findings, self.summary = findings, findings.summary
        self.columns = [ColumnFigures(findings, i, viewpoint) for i in range(len(findings.tokenizers))]
        self.group_names = list(self.columns[0].tally.groups)
        known = {*(BY_TOKENIZER + column.name for column in self.columns), *(BY_GROUP + n for n in self.group_names)}
        meanings = (start + viewpoint.baseline for start in ("", BY_GROUP, BY_GROUP + self._folder, BY_TOKENIZER))
        self.baseline = next(filter(known.__contains__, meanings), None) or self._usual_baseline()

    def _usual_baseline(self) -> str:
        english = next(filter(_ENGLISH.fullmatch, self.group_names), None)
        if english is None and len(self.columns) > 1:
            return BY_TOKENIZER + self.columns[0].name
        return BY_GROUP + (english or self.group_names[0])

    @property
    def baseline_title(self) -> str:
        titles = {BY_TOKENIZER + column.name: column.title for column in self.columns}
        return titles.get(self.baseline) or self.short(self.baseline.removeprefix(BY_GROUP))

    @property
    def title(self) -> str:
        files = self.findings.files
        named = ", ".join(clip(self.short(file)) for file in files[:3])
        return f"{named} and {len(files) - 3:,} more" if len(files) > 3 else named

    def short(self, path: str) -> str:
        """Without the folder that all the files are in."""
        return path.removeprefix(self._folder) or path

    @cached_property
    def _folder(self) -> str:
        start = commonprefix(self.findings.files)
        return start[: start.rfind("/") + 1]

    def cells(self, name: str) -> list[Cell]:
        """One group in each tokenizer. To lose or refuse text is cheap, so that gets no ratio."""
        by_tokenizer = next((c for c in self.columns if BY_TOKENIZER + c.name == self.baseline), None)
        cells = []
        for column in self.columns:
            group, base_name = column.tally.groups[name], name if by_tokenizer else self.baseline.removeprefix(BY_GROUP)
            base = (by_tokenizer or column).tally.groups[base_name]
            is_whole = all(each.share_lost < _SLIGHT_LOSS and not each.refused for each in (group, base))
            cells.append(Cell(group, group.tokens / base.tokens if is_whole and base.tokens else None))
        return cells

    def largest_groups(self, most: int) -> list[str]:
        """In their own order if they all fit, and otherwise the largest first."""
        if len(self.group_names) <= most:
            return self.group_names
        return sorted(self.group_names, key=lambda name: -max(c.tally.groups[name].tokens for c in self.columns))[:most]
