"""Each parser of ours on long repeats of awkward pieces. One that takes quadratic time passes the limit, and fails."""

import random
import signal
import sys
import time
import warnings
from contextlib import suppress

import tokenprism
from harness import KB, row, table
from tokenprism.catalog.address import hub_address
from tokenprism.formats.gguf.metadata import read_metadata
from tokenprism.formats.patterns import named_pattern
from tokenprism.formats.ranks.file import read_rank_file
from tokenprism.reading.datasets.dataset import Choices, Dataset
from tokenprism.reading.id_list import read_ids
from tokenprism.reading.pasted_chat import read_pasted
from tokenprism.reading.sources import of_bytes
from tokenprism.reading.tokenizer_files import identify
from tokenprism.reading.typed import read_special_tokens, read_token_list, read_typed_vocabulary
from tokenprism.web.bodies import check_values, ids_apart
from tokenprism.web.pages.line_ends import meant_text

SIZE, SECONDS, CASES = 200 * KB, 4, 150
PIECES = [
    *"[]{}(),;:='\"\\#`.-|  \t\r\n\n01a", "", "", "279", "YQ== ", "tensor(", '\\"', '"text"', "text", "ids",
    " -> ", '{"id":1,', "\\ud8", '{"text": "a"}', '"role"', "🇺", "\u0301", "\u200d", "👩",
    "\u1100", "\u094d", "क", "<s>", "ﷺ", "İ", "𐀀",
]  # fmt: skip


def _data_set(name):
    return lambda text: [
        list(sized.shard.rows()) for sized in Dataset([of_bytes(text.encode(), name)], Choices()).shards()
    ]


def _drawn(name):
    tokenizer = tokenprism.load(name)
    return lambda text: tokenizer.tokenize(text)._repr_html_()


def _parsers():
    llama = tokenprism.load("mistral-v1")
    return {
        "pasted IDs": lambda text: read_ids(text, llama.loaded.vocabulary),
        "a pasted chat": read_pasted,
        "a rank file": read_rank_file,
        "a tokenizer's file": lambda text: identify("a", text.encode()),
        "a typed vocabulary": read_typed_vocabulary,
        "special tokens": read_special_tokens,
        "a list of tokens": read_token_list,
        "a pattern's name": named_pattern,
        "a Hub id": hub_address,
        "line ends": lambda text: meant_text(text, "mixed", text[::-1]),
        "a JSON body": lambda text: (check_values(text.encode() * 3), ids_apart(b'{"ids": [%b]}' % text.encode())),
        "a GGUF": lambda text: read_metadata(b"GGUF\3\0\0\0" + text.encode().replace(b"0", b"\0")),
        **{name: _data_set(f"a.{name.lower()}") for name in ("JSON", "CSV", "TSV")},
        "splitting": lambda text: llama.split(text, 500),
        **{f"{name}'s spans, drawn": _drawn(name) for name in ("t5", "bert-base-uncased", "gpt-neox")},
    }


class _TooSlow(KeyboardInterrupt):
    """Which nothing catches."""


def _stop(*_):
    raise _TooSlow


def parsers(only=""):
    table(f"{CASES} cases of {SIZE // KB} KB each", "parser", "slowest s", "on repeats of")
    signal.signal(signal.SIGALRM, _stop)
    warnings.simplefilter("ignore")
    failed = []
    for name, parse in _parsers().items():
        chance, times = random.Random(name), []
        for _ in range(CASES if only in name else 0):
            start, unit, end = ("".join(chance.choices(PIECES, k=chance.randint(1, 3))) for _ in range(3))
            text, began = start + unit * (SIZE // max(len(unit.encode()), 1)) + end, time.perf_counter()
            signal.alarm(SECONDS + 1)
            with suppress(tokenprism.TokenprismError, _TooSlow):
                parse(text)
            signal.alarm(0)
            times.append((time.perf_counter() - began, ascii((start, unit, end)).replace("|", r"\|")))
            if times[-1][0] > SECONDS:
                failed.append(name)
                break
        if times:
            row(name, f"{max(times)[0]:.2f}", f"`{max(times)[1]}`")
    if failed:
        sys.exit(f"Over {SECONDS} s: {', '.join(failed)}.")
