"""The command beside the tools that people use for the same jobs. Each is timed as a process, from start to exit."""

import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from harness import COMMAND, HOME, ratio, row, table, watching_memory
from samples import sample
from tokenprism.catalog.catalog import Catalog
from tokenprism.settings import Settings

SCALE = float(os.environ.get("BENCHMARK_SCALE", 1))  # of every size, for a quicker run
TTOK = [str(Path(sys.executable).with_name("ttok")), "-m", "gpt-4o"]
# A peer's batch call, on a folder's files a thousand at a time. It prints its total, which must be ours.
BATCH = """
import os, sys
from pathlib import Path
{load}
files = sorted(Path(sys.argv[1]).iterdir())
batches = ([f.read_bytes().decode() for f in files[at : at + 1000]] for at in range(0, len(files), 1000))
print(sum(len(each) for texts in batches for each in {call}))
"""
TIKTOKEN = BATCH.format(
    load="import tiktoken; t = tiktoken.get_encoding('o200k_base')",
    call="t.encode_ordinary_batch(texts, num_threads=os.cpu_count())",
)
TOKENIZERS = BATCH.format(
    load="import tokenizers; t = tokenizers.Tokenizer.from_file(sys.argv[2])",
    call="t.encode_batch_fast(texts, add_special_tokens=False)",
)
SENTENCEPIECE = BATCH.format(
    load="import sentencepiece; t = sentencepiece.SentencePieceProcessor(sys.argv[2])",
    call="t.encode(texts, num_threads=os.cpu_count())",
)
SEMCHUNK = """
import semchunk, sys, tiktoken
print(len(semchunk.chunkerify(tiktoken.get_encoding('o200k_base'), 512)(open(sys.argv[1], encoding='utf-8').read())))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the most that it and its workers held
    printed: bytes


def timed(argv, environment, status=0):
    pipes, start = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}, time.perf_counter()
    with psutil.Popen(list(map(str, argv)), env=environment, **pipes) as process, watching_memory(process) as readings:
        printed = process.stdout.read()
        assert process.wait() == status, argv
        seconds = time.perf_counter() - start
    return Run(seconds, max(readings), printed)


def contest_table(title):
    table(title, "job", "peer", "our s", "their s", "ratio", "our MB", "their MB")


def contest_row(job, peer, us, them):
    times = f"{us.seconds:.2f}", f"{them.seconds:.2f}", ratio(them.seconds, us.seconds)
    row(job, peer, *times, f"{us.megabytes:,.0f}", f"{them.megabytes:,.0f}")


def write_corpus(folder, megabytes):
    """As files of 20 KB, and as one file."""
    (files := folder / f"{megabytes}").mkdir()
    with (whole := files.with_suffix(".txt")).open("wb") as joined:
        for i in range(max(int(megabytes * SCALE * 50), 1)):
            (files / f"{i}.txt").write_bytes(data := sample("mixed", 20_000).encode())
            joined.write(data)
    return files, whole


def file_of(name):
    catalog = Catalog(Settings(home=HOME))
    catalog.files.ensure(source := catalog.manifests[name].source)
    return catalog.files.path(source)


def tiktoken_environment(folder):
    """In which tiktoken finds o200k_base without a download."""
    address = Catalog(Settings(home=HOME)).manifests["o200k_base"].source.url
    shutil.copy(file_of("o200k_base"), folder / hashlib.sha1(address.encode()).hexdigest())
    return os.environ | {"TIKTOKEN_CACHE_DIR": str(folder)}


def commands():
    with tempfile.TemporaryDirectory() as scratch:
        folder, environment = Path(scratch), tiktoken_environment(Path(scratch))
        count = [*COMMAND, "count", "--no-special", "--csv", "-t"]

        def contest(job, peer, ours, theirs, rounds=1, same_total=True):
            runs = [[timed(argv, environment) for argv in (ours, theirs)] for _ in range(rounds)]
            us, them = (statistics.median_low(side) for side in zip(*runs, strict=True))
            if same_total:
                assert sum(int(line.rpartition(b",")[2]) for line in us.printed.splitlines()[1:]) == int(them.printed)
            contest_row(job, peer, us, them)

        contest_table("The command")
        small, small_file = write_corpus(folder, 10)
        (middle, middle_file), (large, _) = write_corpus(folder, 200), write_corpus(folder, 500)
        python, size = [sys.executable, "-c"], lambda megabytes: f"{megabytes * SCALE:g} MB"
        contest("two words", "ttok", [*count, "o200k_base", "--text", "two words"], [*TTOK, "two words"], rounds=7)
        timed([*count, "o200k_base", middle], environment)  # so that its conversion is cached, as after any first run
        contest(f"one file of {size(200)}", "ttok", [*count, "o200k_base", middle_file], [*TTOK, "-i", middle_file])
        contest(f"{size(500)} of files", "tiktoken", [*count, "o200k_base", large], [*python, TIKTOKEN, large])
        for name, script, files, megabytes in [
            ("gpt2", TOKENIZERS, middle, 200),
            ("bert-base-uncased", TOKENIZERS, small, 10),
            ("t5", TOKENIZERS, small, 10),
            ("mistral-v1", SENTENCEPIECE, small, 10),
        ]:
            peer = "tokenizers" if script is TOKENIZERS else "sentencepiece"
            contest(
                f"{size(megabytes)} of files, {name}",
                peer,
                [*count, name, files],
                [*python, script, files, file_of(name)],
            )
        split = [*COMMAND, "split", "--max", 512, "-t", "o200k_base", small_file]
        contest(f"split {size(10)} at 512", "semchunk", split, [*python, SEMCHUNK, small_file], same_total=False)
        with (longer := folder / "longer.txt").open("wb") as joined:
            for _ in range(10):
                with middle_file.open("rb") as part:
                    shutil.copyfileobj(part, joined)
        ours = [[*count, "o200k_base", path] for path in (middle_file, longer)]
        contest(f"one file of {size(200)}", "ours, on ten times as much", *ours, same_total=False)
