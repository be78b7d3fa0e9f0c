"""A comparison page's settings, as its form, its links and its live requests give them."""

import math
import re
from dataclasses import dataclass
from typing import Self

from tokenprism.analysis.comparison import Mode
from tokenprism.analysis.figures import Budget
from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.errors import TokenprismError
from tokenprism.limits import TOKENIZERS
from tokenprism.render.view import EVERYTHING, Look, Place
from tokenprism.web.requests import Fields, names_in


@dataclass(frozen=True)
class Form:
    mode: Mode
    tokenizers: list[str]
    bos_eos: bool
    parse_special: bool
    escapes: bool
    choice: str  # of a paste's lists
    retry: bool  # a failed download
    look: Look
    budget: Budget
    place: Place

    @classmethod
    def read(cls, fields: Fields, mode: Mode) -> Self:
        look = Look(
            whitespace=_switch(fields, "whitespace", default=True),
            ids=_switch(fields, "ids", default=mode == "decode"),
            differences=_switch(fields, "differences"),
            trained=_switch(fields, "trained"),
        )
        return cls(
            mode,
            tokenizers=tokenizers_of(fields, mode),
            bos_eos=_switch(fields, "bos_eos"),
            parse_special=_switch(fields, "parse_special", default=True),
            escapes=_switch(fields, "escapes"),
            choice=fields.get("choice", ""),
            retry="retry" in fields,
            look=look,
            budget=Budget(_whole(fields, "limit") or None, number_in(fields, "price"), _switch(fields, "cuts")),
            place=_place(fields),
        )


def tokenizers_of(fields: Fields, mode: Mode = "text") -> list[str]:
    names = names_in(fields.getlist("tokenizers"))
    if not names and "form" not in fields:
        names = ["cl100k_base"] if mode == "decode" else list(DEFAULTS)
    names = [name for name in dict.fromkeys([*names, *fields.getlist("add")]) if name]
    names = [name for name in names if name not in fields.getlist("remove")]
    if len(names) > TOKENIZERS and "add" not in fields:
        raise TokenprismError(f"At most {TOKENIZERS} tokenizers can be compared at once. Leave some out.")
    return names[: 1 if mode == "decode" else TOKENIZERS]


def _place(fields: Fields) -> Place:
    steps, unit = fields.get("steps", ""), fields.get("unit", "line")
    return Place(
        at=_whole(fields, "page" if "page" in fields else "at"),
        above=max(_whole(fields, "above", 1), 1),
        below=max(_whole(fields, "below", EVERYTHING), 1),
        width=max(_whole(fields, "width", 50), 8),
        goto=_whole(fields, "goto") or None,
        goto_column=int(unit) if re.fullmatch("[0-9]", unit) else None,
        steps=int(steps) if re.fullmatch("-?[0-9]{1,6}", steps) else 0,
    )


def _switch(fields: Fields, name: str, default: bool = False) -> bool:
    if name in fields:
        return fields[name].lower() in ("on", "true", "1")
    # A form leaves out a box that isn't ticked. A link leaves out what has its default.
    return default and "form" not in fields


def _whole(fields: Fields, name: str, default: int = 0) -> int:
    return default if (value := number_in(fields, name)) is None else int(value)


def number_in(fields: Fields, name: str) -> float | None:
    """What a number field sends. Anything else counts as empty."""
    text = fields.get(name, "")
    value = float(text) if re.fullmatch(r"[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,2})?", text) else math.inf
    return value if value < 2**31 else None
