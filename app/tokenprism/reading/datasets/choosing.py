"""Which fields of a file's records hold what is to be counted. Where that is in doubt, the user is asked."""

from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.chat_shapes import Json
from tokenprism.reading.datasets.shapes import Kind, Shape, as_listed, flattened


class AmbiguousError(TokenprismError):
    """It can't be told which field to count."""

    def __init__(self, message: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.choices = choices


_TEXT_FIELDS = ("text", "content", "body", "document", "sentence")
_KNOWN = [
    Shape(Kind.IDS, ("input_ids",)),
    Shape(Kind.PAIR, ("chosen", "rejected")),
    *(Shape(Kind.CHAT, (name,)) for name in ("messages", "conversations", "conversation")),
    *(Shape(Kind.ALPACA, ("instruction", name)) for name in ("output", "response")),
    *(Shape(Kind.COMPLETION, ("prompt", name)) for name in ("completion", "response")),
]
KNOWN_FIELDS = frozenset([*_TEXT_FIELDS, *(name for shape in _KNOWN for name in shape.fields)])
_SHORT, _LONG = 10, 60  # characters
_MOST_FIELDS, _MOST_CHOICES = 1_000, 12


def choices_in(values: list[Any], asked: Collection[str] = ()) -> list[Shape]:
    """Every way to read these records: first the well-known shapes, and then each field alone.

    A field whose strings are all numbers or empty is text only if its name says so, or it is among those `asked` for.
    """
    records = list(filter(None, map(flattened, values)))
    having = Counter(name for record in records for name, item in record.items() if item is not None)
    choices = {shape.choice: shape for shape in _KNOWN if all(name in having for name in shape.fields)}
    for name in islice(having, _MOST_FIELDS):
        items = [record.get(name) for record in records]
        is_named = (name in _TEXT_FIELDS or name in asked) and any(isinstance(item, str) for item in items)
        if kind := _usual_kind(items) or (Kind.TEXT if is_named else None):
            choices.setdefault(name, Shape(kind, (name,)))
    return list(choices.values())


def shape_of(values: list[Any], field: str | None, file: str) -> Shape:
    """`values` are a file's first records."""
    records = [value for value in values if isinstance(value, dict)]
    if 2 * len(records) < len(values) and (kind := _usual_kind(values)):
        return Shape(kind)
    names = tuple(name.strip() for name in (field or "").lower().split("+"))
    choices = choices_in(records, names)
    offered = tuple(shape.choice for shape in choices[:_MOST_CHOICES])
    if field:
        if chosen := next((shape for shape in choices if shape.choice == field.strip().lower()), None):
            return chosen
        if len(names) == 2 and all((name,) in [shape.fields for shape in choices] for name in names):
            return Shape(Kind.COMPLETION, names)
        problem = f"has no field `{clip(field)}` that holds text, messages or IDs"
    elif len(likely := _likely(choices, list(map(flattened, records)))) == 1:
        return likely[0]
    elif likely:
        named = " or ".join(f"`{clip(shape.choice)}`" for shape in likely[:_MOST_CHOICES])
        problem = f"has several fields, and {named} could be what to count"
    else:
        problem = "has no field that looks like text, messages or IDs"
    advice = f" Choose the field, from: {', '.join(map(clip, offered))}." if offered else " Read it as plain text."
    raise AmbiguousError(f"{clip(file, 200)} {problem}.{advice}", offered)


def _likely(choices: list[Shape], records: list[Json]) -> list[Shape]:
    """A trainer goes by the first well-known shape, or by `text`. Failing those, any long field may be the one."""
    known = [shape for shape in choices if shape in _KNOWN]
    named = [shape for shape in choices if shape.choice.rpartition(".")[2] in _TEXT_FIELDS]
    if known:
        first = known[0]
        rivals = [shape for shape in named if shape.choice.partition(".")[0] not in (*first.fields, *first.beside)]
        return [first] if first.kind is Kind.IDS else [first, *rivals]
    if named:
        return named
    sizes = {shape: sum(len(str(record.get(shape.choice) or "")) for record in records) for shape in choices}
    with_spaces = [
        shape for shape in choices if any(" " in str(record.get(shape.choice)).strip() for record in records)
    ]
    # Short codes beside other fields, such as "en" or "q17", are most likely not the text.
    size_of_codes = _SHORT * len(records) if any(len(record) > 1 for record in records) else 0
    least = max([*sizes.values(), size_of_codes]) / 2
    return [shape for shape in choices if shape in with_spaces or sizes[shape] >= least]


def _usual_kind(values: list[Any]) -> Kind | None:
    kinds = Counter(_kind_of(value) for value in values if value not in (None, ""))
    return kinds.most_common(1)[0][0] if kinds else None


def _kind_of(value: Any) -> Kind | None:
    match as_listed(value):
        case str(text):
            return None if text.strip().lstrip("-").replace(".", "", 1).isdecimal() else Kind.TEXT
        case [int(), *_]:
            return Kind.IDS
        case [dict(first), *_] if not {"role", "from"}.isdisjoint(map(str.lower, first)):
            return Kind.CHAT
    return None


def left_out(shape: Shape, values: list[Any]) -> list[str]:
    """The fields that hold longer text or messages, and that this shape doesn't read."""
    records, read = list(map(flattened, values)), {*shape.fields, *shape.beside}
    others = (each.choice for each in choices_in(values) if len(each.fields) == 1 and each.kind is not Kind.IDS)
    sizes = {name: sum(len(str(record.get(name) or "")) for record in records) for name in others}
    return [
        name
        for name, size in sizes.items()
        if name.partition(".")[0] not in read and name not in read and size > _LONG * len(records)
    ]
