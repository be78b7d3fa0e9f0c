"""A diff of two tokenizers or of two prompts, for a page, a terminal and the API."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from textwrap import wrap
from typing import Any

from tokenprism.analysis.column import Column
from tokenprism.analysis.diff.findings import Example, Outcome, Verdict
from tokenprism.analysis.diff.tokenizers import titles_of
from tokenprism.analysis.prompts import Parting, Surplus
from tokenprism.catalog.loaded import Loaded
from tokenprism.core.encoding import tokenize
from tokenprism.formats.problems import quoted
from tokenprism.phrases import clip, counted
from tokenprism.render.excerpts import Excerpt, of_one_text, of_parting
from tokenprism.render.links import page_link
from tokenprism.render.terminal import Screen, segment_lines
from tokenprism.render.view import Look

_HEADLINES = {
    Verdict.SAME: "These two are the same, as far as was tried",
    Verdict.SAME_IDS: "These two differ, though no text that was tried gets different IDs",
    Verdict.DIFFERENT: "These two give different IDs",
    Verdict.UNRELATED: "These two are unrelated",
}


@dataclass(frozen=True)
class DiffView:
    a: Loaded
    b: Loaded
    outcome: Outcome

    @property
    def titles(self) -> tuple[str, str]:
        return titles_of(self.a, self.b)

    @property
    def is_same(self) -> bool:
        return self.outcome.verdict is Verdict.SAME

    @property
    def headline(self) -> str:
        return _HEADLINES[self.outcome.verdict]

    @property
    def what_was_tried(self) -> str:
        if self.outcome.verdict is Verdict.UNRELATED:
            return "Their vocabularies are too far apart to compare IDs, so here is how they overlap."
        tried = f"Their files were compared, and {counted(self.outcome.texts_tried, 'text')} were run through both."
        return tried if self.outcome.verdict is Verdict.DIFFERENT else f"{tried} That is no proof for every text."

    def excerpts(self, example: Example) -> list[Excerpt]:
        source = example.text.encode()
        columns = (
            Column(side.name, title, side, source, side.run(tokenize, example.text, True))
            for side, title in zip((self.a, self.b), self.titles, strict=True)
        )
        return of_one_text(*columns)

    def link(self, example: Example) -> str:
        return page_link("/", example.text, tokenizers=[self.a.name, self.b.name], ids="on", differences="on")


def diff_json(view: DiffView) -> dict[str, Any]:
    outcome, findings = view.outcome, []
    for finding in outcome.findings:
        first, more = next(map(asdict, finding.examples), None), list(map(asdict, finding.examples[1:]))
        findings.append(
            {"kind": finding.kind.value, "message": finding.message, "example": first, "more_examples": more}
        )
    return {
        "a": view.a.name,
        "b": view.b.name,
        "same": view.is_same,
        "verdict": outcome.verdict.value,
        "message": " ".join(filter(None, [f"{view.headline}.", view.what_was_tried, outcome.on_own_text])),
        "texts_tried": outcome.texts_tried,
        "findings": findings,
        "compared": [{"what": each.title, "same": each.is_same, "message": each.words} for each in outcome.aspects],
        "overlap": list(map(asdict, outcome.overlap)),
    }


def diff_lines(view: DiffView, screen: Screen) -> Iterator[str]:
    outcome = view.outcome
    yield from _wrapped(f"{view.headline}: {' and '.join(view.titles)}.", screen)
    yield from _wrapped(f"{view.what_was_tried} {outcome.on_own_text or ''}", screen)
    for finding in outcome.findings:
        yield ""
        yield from _wrapped(finding.message, screen)
        for example in finding.examples:
            yield ""
            yield from _excerpt_lines(view.excerpts(example), screen)
    yield ""
    yield from (f"{aspect.title:<26}{_printable(aspect.words)}" for aspect in outcome.aspects)
    if outcome.overlap:
        yield f"{'':<16}{'shared':>9}{'only first':>13}{'only second':>13}"
        yield from (f"{row.script:<16}{row.shared:>9,}{row.only_a:>13,}{row.only_b:>13,}" for row in outcome.overlap)


def parting_json(parting: Parting) -> dict[str, Any]:
    counts = {"shared": parting.shared, "a_count": len(parting.a.tokens), "b_count": len(parting.b.tokens)}
    changes = {"added": parting.added.count, "removed": parting.removed.count, "notes": parting.notes}
    return {"tokenizer": parting.a.name, **counts, **changes}


def parting_lines(partings: Sequence[Parting], screen: Screen) -> Iterator[str]:
    for i, parting in enumerate(partings):
        a, b = parting.a, parting.b
        if i:
            yield ""
        if parting.is_same:
            yield f"{_printable(a.title)}: the same {counted(parting.shared, 'token')}."
        else:
            yield f"{_printable(a.title)}: {parting.shared:,} leading tokens agree, of {a.count:,} and {b.count:,}."
            yield from _excerpt_lines(of_parting(parting), screen)
        for what, surplus in (("Added", parting.added), ("Removed", parting.removed)):
            if surplus.count:
                yield from _wrapped(f"{what} {surplus.count:,}: {_listed(surplus, a)}", screen)
        for note in parting.notes:
            yield from _wrapped(note, screen)


def _listed(surplus: Surplus, column: Column) -> str:
    tokens = column.tokenizer.vocabulary.tokens if column.tokenizer else []
    named = [quoted(tokens[i]) + (f" ×{times:,}" if times > 1 else "") for i, times in surplus.commonest]
    return ", ".join(named) + (", …" if surplus.unlisted else "")


def _excerpt_lines(excerpts: list[Excerpt], screen: Screen) -> Iterator[str]:
    labels = [clip(excerpt.label, 30) + (" …" if excerpt.has_before else "") for excerpt in excerpts]
    indent = max(map(len, labels)) + 4
    for label, excerpt in zip(labels, excerpts, strict=True):
        lines = segment_lines(excerpt.segments, Look(ids=True), max(screen.width - indent, 20), screen) or [""]
        yield from ((f"  {label if i == 0 else ''}".ljust(indent) + line).rstrip() for i, line in enumerate(lines))


def _wrapped(sentences: str, screen: Screen) -> list[str]:
    return wrap(_printable(sentences), screen.width, break_on_hyphens=False)


def _printable(text: str) -> str:
    return clip(text, len(text))
