"""The token counts of files and folders."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tokenprism.analysis.counting import count_sources
from tokenprism.catalog.loaded import in_process
from tokenprism.errors import naming
from tokenprism.library.calls import default_catalog, load_all
from tokenprism.library.tokenizer import Tokenizer
from tokenprism.phrases import clip, counted
from tokenprism.reading.conversation import conversation
from tokenprism.reading.pasted_chat import read_pasted
from tokenprism.reading.sources import Skipped, Source, of_paths
from tokenprism.render.count_table import count_table

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Counts:
    names: list[str]
    files: dict[str, list[int]]  # by path, the largest first, with a count for each name
    lost: Sequence[int | None]  # bytes, for each name. None if some were lost from too large an input to measure.
    skipped: list[Skipped]
    notes: list[str]

    @property
    def totals(self) -> dict[str, int]:
        return {name: sum(counts[i] for counts in self.files.values()) for i, name in enumerate(self.names)}

    def to_dict(self) -> dict[str, Any]:
        files = [{"path": path, "counts": self._by_name(counts)} for path, counts in self.files.items()]
        skipped = [skipped._asdict() for skipped in self.skipped]
        return {"totals": self.totals, "files": files, "skipped": skipped, "lost": self._by_name(self.lost)}

    def __str__(self) -> str:
        return "\n".join(count_table(self.files, self.totals))

    def _by_name(self, numbers: Sequence[int | None]) -> dict[str, int | None]:
        return dict(zip(self.names, numbers, strict=True))


def count_files(
    paths: PathLike | Sequence[PathLike],
    tokenizers: Any = "cl100k_base",
    *,
    encoding: str = "utf-8",
    bos: bool = False,
    eos: bool = False,
    parse_special: bool = True,
) -> Counts:
    """Files and folders of any size. A folder's ignored files are left out, and its binary ones are `skipped`."""
    sources, skipped = of_paths([paths] if isinstance(paths, str | os.PathLike) else paths, encoding)
    return count_texts(sources, skipped, load_all(tokenizers), bos=bos, eos=eos, parse_special=parse_special)


def count_texts(
    sources: list[Source],
    skipped: list[Skipped],
    tokenizers: list[Tokenizer],
    *,
    bos: bool,
    eos: bool,
    parse_special: bool,
    advance: Callable[[int], None] = lambda _: None,
) -> Counts:
    columns, lost, notes, unread = [], [], [], dict[int, Skipped]()
    for tokenizer in tokenizers:
        loaded, home = in_process(tokenizer.loaded), default_catalog().files.home
        figures, also_unread = count_sources(sources, loaded, parse_special, home, advance)
        unread |= also_unread
        figures.lost[list(unread)] = figures.unmeasured[list(unread)] = 0
        columns.append((figures.tokens + tokenizer.count("", bos=bos, eos=eos)).tolist())
        size, unknown = int(figures.lost.sum()), int(figures.unmeasured.sum())
        lost.append(None if unknown else size)
        notes += [*tokenizer.notes, *filter(None, [figures.note]), *loss_notes(tokenizer.name, size, unknown)]
    files = {source.path: [column[i] for column in columns] for i, source in enumerate(sources) if i not in unread}
    return Counts(_names(tokenizers), _largest_first(files), lost, [*skipped, *unread.values()], notes)


def count_chats(
    sources: list[Source], skipped: list[Skipped], tokenizers: list[Tokenizer], parse_special: bool
) -> Counts:
    """Each source is one request."""
    files, lost, notes = {}, [0] * len(tokenizers), []
    for source in sources:
        with naming(clip(source.path, 200)):
            request, uncounted = read_pasted(source.text(), limited=False)
            chat = conversation(**request, limited=False)
            results = [tokenizer.chat(chat, parse_special=parse_special) for tokenizer in tokenizers]
        files[source.path] = list(map(len, results))
        lost = [before + result.lost for before, result in zip(lost, results, strict=True)]
        notes += uncounted
        notes += [f"{result.column.name}: {note}" for result in results for note in result.notes]
    notes += [
        note for tokenizer, size in zip(tokenizers, lost, strict=True) for note in loss_notes(tokenizer.name, size)
    ]
    return Counts(_names(tokenizers), _largest_first(files), lost, skipped, list(dict.fromkeys(notes)))


def loss_notes(name: str, lost: int, unknown_tokens: int = 0) -> list[str]:
    if unknown_tokens:
        return [f"{name} loses some of the text: what is in {counted(unknown_tokens, 'unknown token')} is lost."]
    return [f"{name} loses {counted(lost, 'byte')} of the text: no token holds what is lost."] if lost else []


def _names(tokenizers: list[Tokenizer]) -> list[str]:
    """Two files that are both called tokenizer.json must not share a column."""
    names = [tokenizer.name for tokenizer in tokenizers]
    return [f"{name}-{i + 1}" if name in names[:i] else name for i, name in enumerate(names)]


def _largest_first(files: Mapping[str, list[int]]) -> dict[str, list[int]]:
    return dict(sorted(files.items(), key=lambda item: (-item[1][0], item[0])))
