"""Tokens as CSV that a spreadsheet opens without changing or running anything."""

import csv
import io
import re
from collections.abc import Iterator

from tokenprism.analysis.column import Column
from tokenprism.core.vocabulary import IGNORED_LABEL, Kind, decoded

_SLICE = 8_192
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*[-=+@＝＋－＠'#]|[\t\r]|\s*[$€£(.]?\d|\s*(?i:true|false)\s*\Z")


def csv_file(columns: list[Column]) -> Iterator[str]:
    yield "\ufefftokenizer,number,id,start,end,kind,hex,text\r\n"  # the mark tells Excel that it is UTF-8
    for column in columns:
        if not column.tokenizer:
            continue
        tokens, table = column.tokens, column.tokenizer.vocabulary.tokens
        for at in range(0, len(tokens), _SLICE):
            buffer = io.StringIO()
            writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
            arrays = (
                array[at : at + _SLICE].tolist() for array in (tokens.ids, tokens.starts, tokens.ends, tokens.kinds)
            )
            for number, (token_id, start, end, kind) in enumerate(zip(*arrays, strict=True), at + 1):
                if token_id == IGNORED_LABEL:
                    continue
                data = table[token_id] if kind < Kind.UNKNOWN else b""
                shown_id = "" if kind == Kind.FRAMING else token_id
                cells = Kind(kind).label, f"0x{data.hex()}" if data else "", as_text_cell(decoded(data) or "")
                writer.writerow((as_text_cell(column.name), number, shown_id, start, end, *cells))
            yield buffer.getvalue()


def as_text_cell(text: str) -> str:
    return f"'{text}" if _NOT_TEXT.match(text) else text
