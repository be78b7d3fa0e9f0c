"""A report's flags and rows in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokenprism.analysis.report.figures import ReportFigures
from tokenprism.analysis.report.summary import Flag, Listed, Listing
from tokenprism.phrases import clip
from tokenprism.reading.datasets.records import Place

_FLAGS = {
    Flag.REFUSED: ("refused", "These rows are in none of its figures."),
    Flag.LOST_TEXT: ("with lost text", "Some of the text becomes unknown, or is dropped."),
    Flag.OVER_LIMIT: ("over the limit", "The end would be cut off."),
    Flag.REPLY_CUT: ("with a reply cut", "The limit falls before the end of what is trained on."),
    Flag.NO_REPLY: ("with no reply", "No token would be trained on."),
    Flag.SPECIAL_STRING: ("with a special string", "The text holds the string of a special token or a turn marker."),
    Flag.DOUBLE_BOS: ("with BOS doubled", "A model was never trained on a second BOS there."),
}


@dataclass(frozen=True)
class Concern:
    """Rows that deserve a look. Tokenizers that flag the very same rows share one."""

    kind: str
    label: str
    meaning: str
    listing: Listing
    titles: list[str]


def concerns(figures: ReportFigures) -> Iterator[Concern]:
    if figures.summary.skipped.count:
        yield Concern(
            "skipped", "skipped", "These rows can't be read, and are in no figure.", figures.summary.skipped, []
        )
    for flag, (label, meaning) in _FLAGS.items():
        found: dict[tuple[int, tuple[Listed, ...]], Concern] = {}
        for column in figures.columns:
            if (listing := column.flagged(flag)).count:
                concern = found.setdefault(
                    (listing.count, tuple(listing.rows)), Concern(flag, label, meaning, listing, [])
                )
                concern.titles.append(column.title)
        yield from found.values()


def place_name(figures: ReportFigures, place: Place) -> str:
    """'12' in one file, 'train.jsonl:12' among several, and only its name for a file that is one text."""
    line = f"{place.line}" + (f" (item {place.item})" if place.item > place.line else "")
    file = clip(figures.short(place.file), 200)
    if place.file in figures.findings.text_files:
        return file
    return line if len(figures.findings.files) == 1 else f"{file}:{line}"


def by_reason(listing: Listing) -> dict[str | None, list[Place]]:
    places: dict[str | None, list[Place]] = {}
    for place, reason in listing.rows:
        places.setdefault(reason, []).append(place)
    return places
