"""The tokenizers that a page has chosen, as chips beside the picker."""

from dataclasses import dataclass
from typing import Any

from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.picking import offers_for
from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip


@dataclass(frozen=True)
class Chip:
    name: str
    title: str
    model: str | None = None  # the model's name by which it was asked for


def picker_context(catalog: Catalog, names: list[str]) -> dict[str, Any]:
    """What comparison/_chips.html needs. There is one chip for each tokenizer, by however many names."""
    chips: dict[str, Chip] = {}
    for name in names:
        try:
            meaning = catalog.names.meaning(name)
            chip = Chip(meaning.manifest.name, meaning.manifest.title, meaning.model)
        except TokenprismError:
            chip = Chip(name, clip(name))  # it can still be removed
        chips.setdefault(chip.name, chip)
    return {"chips": list(chips.values()), "found": offers_for(catalog, "")}
