"""Diffs and reports. A report is timed as a process, from start to exit, beside the script that people would write."""

import json
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from commands import SCALE, contest_row, contest_table, file_of, tiktoken_environment, timed
from harness import COMMAND, KB, MB, Client, clock, medians, ms, row, table, tokenprism
from keystroke import launch
from samples import KINDS, sample
from tokenprism import load
from tokenprism.formats.ranks.as_json import as_tokenizer_json

TRANSFORMERS = """
import json, sys
from transformers import AutoTokenizer
t = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
chats = [json.loads(line)["messages"] for line in open(sys.argv[1])]
batches = (t.apply_chat_template(chats[at : at + 1000], return_dict=False) for at in range(0, len(chats), 1000))
print(sum(len(ids) for batch in batches for ids in batch))
"""
TIKTOKEN = """
import itertools, json, os, sys, tiktoken
t, lines, total = tiktoken.get_encoding("o200k_base"), open(sys.argv[1], "rb"), 0
while texts := [json.loads(line)["text"] for line in itertools.islice(lines, 5000)]:
    total += sum(map(len, t.encode_ordinary_batch(texts, num_threads=os.cpu_count())))
print(total)
"""
WATCH = """() => {
  let start;
  addEventListener("change", () => (start = performance.now()), true);
  window.charted = new Promise((done) => {
    const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    new MutationObserver(painted).observe(document.querySelector("#result"), { childList: true });
  });
}"""
EIGHT = ["llama3", "llama4", "cl100k_base", "o200k_base", "tekken", "mistral-v1", "smollm2", "bert-base-uncased"]
_random = random.Random(2)


def write_chats(path, count):
    with path.open("w") as file:
        for _ in range(count):
            messages = [{"role": "system", "content": "Be helpful."}] * (_random.random() < 0.3)
            for _ in range(_random.choice([1, 1, 2, 3])):
                reply = sample(_random.choice(["English", "code"]), int(_random.lognormvariate(6.8, 0.5)))
                messages.append({"role": "user", "content": sample("English", _random.randint(50, 500))})
                messages.append({"role": "assistant", "content": reply})
            print(json.dumps({"messages": messages}), file=file)
    return path


def write_texts(path, size):
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            print(json.dumps({"text": sample("mixed", _random.randint(200, 4000))}, ensure_ascii=False), file=file)
    return path


def reports():
    contest_table("Reports")
    with tempfile.TemporaryDirectory() as scratch:
        folder, environment = Path(scratch), tiktoken_environment(Path(scratch))

        def ours(name, path):
            return timed([*COMMAND, "report", "--json", "--limit", 10**6, "-t", name, path], environment)

        chats = write_chats(folder / "chats.jsonl", count := int(30_000 * SCALE))
        texts, tenth = (
            write_texts(folder / "texts.jsonl", 500 * MB * SCALE),
            write_texts(folder / "tenth.jsonl", 50 * MB * SCALE),
        )
        file_of("smollm2"), ours("o200k_base", tenth)  # so that downloads and conversions are cached
        for job, name, path, peer, script in [
            (f"{count:,} chats, SmolLM2", "smollm2", chats, "transformers", TRANSFORMERS),
            (f"{500 * SCALE:g} MB of JSON Lines", "o200k_base", texts, "json and tiktoken", TIKTOKEN),
        ]:
            us, them = ours(name, path), timed([sys.executable, "-c", script, path], environment)
            # Not exactly equal for SmolLM2, whose digits transformers splits wrongly.
            assert abs(json.loads(us.printed)["results"][0]["tokens"] / int(them.printed) - 1) <= 0.01 * (
                name == "smollm2"
            )
            contest_row(job, peer, us, them)
        contest_row(f"{50 * SCALE:g} MB of JSON Lines", "ours, on ten times as much", ours("o200k_base", tenth), us)
        few = write_chats(folder / "few.jsonl", count // 10)
        contest_row(
            f"{count // 10:,} chats", "ours, on ten times as many", ours("smollm2", few), ours("smollm2", chats)
        )
        _on_the_server(folder, few)


def _on_the_server(folder, chats):
    """BENCHMARK_LANGUAGES may name a folder with one text in several languages."""
    if not (paths := sorted(Path(os.environ.get("BENCHMARK_LANGUAGES", folder)).glob("*.txt"))):
        paths = [folder / f"{i}.txt" for i in range(12)]
        for i, path in enumerate(paths):
            path.write_text(sample(KINDS[-1] if i > 2 else KINDS[0], 16 * KB), "utf-8")
    table("Reports on the server", "job", "ms")
    with tokenprism() as server, sync_playwright() as playwright:
        home = f"http://127.0.0.1:{server.port}"
        tab = launch(playwright).new_page()
        times = []
        for _ in range(6):
            tab.goto(f"{home}/files?tokenizers={','.join(EIGHT)}")
            tab.evaluate(WATCH)
            tab.set_input_files("#files", paths)
            times.append(tab.evaluate("window.charted"))
        row(f"{len(paths)} languages in eight loaded tokenizers, from drop to chart", ms(statistics.median(times[1:])))
        form = {"data": {"tokenizers": "smollm2"}, "files": {"file": (chats.name, chats.read_bytes())}, "timeout": 300}
        for when in ("the first time", "again"):
            took = clock(lambda: httpx.post(f"{home}/report", trust_env=False, **form).raise_for_status())
            row(f"/report on {chats.stat().st_size / MB:.0f} MB of chats, {when}", ms(took))


def diffs():
    table("Diffs", "job", "ms", "yardstick", "ms", "ratio")
    with tokenprism() as server, tempfile.TemporaryDirectory() as scratch:
        client = Client(server.port)
        for a, b in [("o200k_base", "o200k_harmony"), ("o200k_base", "llama4"), ("xlm-roberta", "xlm-roberta")]:
            client.call(f"/tokenize?text=a&tokenizers={a},{b}")
            row(f"/diff/tokenizers, {a} and {b}", ms(client.time("/diff/tokenizers", {"a": a, "b": b})), "", "", "")
        converted = _as_json_less_a_merge(Path(scratch, "converted.json"))
        took = timed([*COMMAND, "diff", "o200k_base", converted], os.environ, status=1)[0]
        row("`tokenprism diff`, o200k_base and its tokenizer.json less a merge", ms(1000 * took), "", "", "")

        def of_prompts(texts):
            return client.time(
                "/diff/prompts", {"a": {"text": texts[0]}, "b": {"text": texts[1]}, "tokenizers": ["llama3"]}
            )

        def of_texts(texts):
            return sum(
                client.time("/tokenize", {"text": text, "tokenizers": ["llama3"], "detail": "ids"}) for text in texts
            )

        ours, theirs = medians(5, lambda: (sample("English", MB), sample("code", MB)), of_prompts, of_texts)
        row(
            "/diff/prompts, 1 MB each, with nothing shared",
            ms(ours),
            "the IDs of both",
            ms(theirs),
            f"{ours / theirs:.2f}x",
        )


def _as_json_less_a_merge(path):
    file = json.loads(as_tokenizer_json(load(file_of("o200k_base")).loaded.engine))
    file["model"]["vocab"] |= {token["content"]: token["id"] for token in file["added_tokens"]}
    del file["model"]["merges"][150_000]
    path.write_text(json.dumps(file))
    return path
