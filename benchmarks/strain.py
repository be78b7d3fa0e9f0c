"""Requests that are within the limits but as awkward as can be, and how short ones fare beside each."""

import json
import socket
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import KB, MB, Client, ms, ratio, row, table, tokenprism, watching_memory
from samples import sample


def _post(path, make):
    """`make` gives the body for a size."""

    def prepare(port, size):
        body = make(size)
        body = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        return lambda: Client(port).status(path, body)

    return prepare


def _tokenize(name, unit, end=""):
    return _post(
        "/tokenize", lambda size: {"text": unit * (size // len(unit.encode()) - 2) + end, "tokenizers": [name]}
    )


def _chat(name):
    def make(size):
        turns = [{"role": ("user", "assistant")[i % 2], "content": f"a▁b {i}"} for i in range(size // KB - 1)]
        return {"messages": turns, "tokenizers": [name]}

    return _post("/tokenize", make)


def _abandoned(port, size):
    bodies = [json.dumps({"text": sample("mixed", size // 2), "tokenizers": [name]}).encode() for name in NORMALIZING]
    count = json.dumps({"text": sample("mixed", size // 4), "detail": "count", "tokenizers": ["llama3"]}).encode()

    def run():
        for body in bodies:
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(
                    b"POST /tokenize HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
                )
                time.sleep(0.2)
        return Client(port).status("/tokenize", count)

    return run


def _edits(port, size):
    path = "/live/text/comparison?tokenizers=llama3&below=30"
    Client(port).status(f"{path}&version=v{size}", sample("English", size * 99 // 100).encode())

    def edit(number):
        return Client(port).status(f"{path}&version=e{size}-{number}&base=v{size}&head={size // 2}&tail=1000", b"a")

    def run():
        with ThreadPoolExecutor(40) as pool:
            return max(pool.map(edit, range(40)))

    return run


def _report(port, size):
    rows = b"".join(json.dumps({"text": sample("mixed", 2 * KB)}).encode() + b"\n" for _ in range(size // KB))
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.jsonl"\r\n\r\n%b\r\n--x--\r\n' % rows
    return lambda: Client(port).status("/report", body, "multipart/form-data; boundary=x")


def _every_tokenizer(port, _):
    return lambda: Client(port).status("/vocabulary/llama3/3923/elsewhere")


def _first_uses(port, size):
    """Smaller sizes load nothing, or the last would find them loaded."""
    names = ["o200k_base", "llama4", "tekken", "gpt2", "xlm-roberta"] if size > MB else ["llama3"]
    return lambda: max(Client(port).status(f"/tokenize?text=a&tokenizers={name}") for name in names)


NORMALIZING = ("t5", "bert-base-uncased")
_COMPARE = "/live/text/comparison?tokenizers=llama3,cl100k_base,mistral-v1&differences=on&below=30"
# Each is run at a tenth of its size and then at its size, in a server of its own.
STRAINS = {
    "quoted IDs": _post(
        "/detokenize", lambda n: {"tokenizer": "llama3", "ids": "[" + '\\"279\\", ' * (n // 10) + "1]"}
    ),
    "floats as IDs": _post("/detokenize", lambda n: {"tokenizer": "llama3", "ids": [1.5] * (n // 4)}),
    "IDs": _post("/detokenize", lambda n: {"tokenizer": "llama3", "ids": [279] * (n // 4)}),
    "IDs on the Decode page": _post("/live/decode/comparison?below=30", lambda n: b"279 " * (n // 4)),
    "lists as tools": _post("/tokenize", lambda n: {"messages": [], "tools": [[]] * (n // 4)}),
    "a count after two abandoned texts": _abandoned,
    "a comparison in three columns": _post(_COMPARE, lambda n: sample("mixed", n).encode()),
    "40 edits at once": _edits,
    "BERT, 馬關，": _tokenize("bert-base-uncased", "馬關，"),
    "BERT, ACGT": _tokenize("bert-base-uncased", "ACGT"),
    "XLM-R, a tenth as much ﷺ": _post("/tokenize", lambda n: {"text": "ﷺ" * (n // 30), "tokenizers": ["xlm-roberta"]}),
    "T5, flags and an accent": _tokenize("t5", "🇺🇸", "e\u0301"),
    "T5, one letter": _tokenize("t5", "a"),
    "BERT, a tenth as much exported": _post(
        "/live/text/export?to=html&tokenizers=bert-base-uncased", lambda n: b"Yes\nNo\n" * (n // 70)
    ),
    "mistral-v1, 10,000 messages": _chat("mistral-v1"),
    "harmony, 10,000 messages": _chat("o200k_harmony"),
    "a token in every tokenizer": _every_tokenizer,
    "five large tokenizers' first use": _first_uses,
    "a report on twice as much": _report,
    "a diff": _post("/diff/tokenizers", lambda _: {"a": "llama3", "b": "cl100k_base"}),
}
_NEEDS = {
    "BERT": "bert-base-uncased",
    "XLM-R": "xlm-roberta",
    "T5": "t5",
    "harmony": "o200k_harmony",
    "a count": "t5,bert-base-uncased",
}


def strain(only=""):
    table("10 MB under strain", "what", "status", "s", "/ a tenth", "peak MB", "short p99 ms", "worst ms")
    short = [json.dumps({"text": sample("mixed", KB), "tokenizers": ["llama3"]}).encode() for _ in range(50)]
    for what, prepare in STRAINS.items():
        if only not in what:
            continue
        names = next((name for start, name in _NEEDS.items() if what.startswith(start)), "mistral-v1")
        with tokenprism(ready=f"/tokenize?text=a&tokenizers={names},llama3,cl100k_base") as server:
            prepare(server.port, MB // 2)()  # to warm up
            tenth, whole = prepare(server.port, MB), prepare(server.port, 10 * MB)
            _, took_a_tenth, _ = _beside_short_ones(tenth, server, short)
            with watching_memory(server) as readings:
                status, took, times = _beside_short_ones(whole, server, short)
        worst_in_100 = statistics.quantiles(times * 2, n=100, method="inclusive")[98]
        growth = ratio(took, took_a_tenth)
        row(what, status, f"{took:.2f}", growth, f"{max(readings):,.0f}", ms(worst_in_100), ms(max(times)))


def _beside_short_ones(work, server, short):
    """Its status and seconds, and the times of /healthz and of 1 KB, in turns, while it ran."""
    outcome, times, client = [], [], Client(server.port)

    def timed():
        start = time.perf_counter()
        outcome.extend([work(), time.perf_counter() - start])

    (long := threading.Thread(target=timed)).start()
    while long.is_alive() or not times:
        for path, body in (("/healthz", None), ("/tokenize", short[len(times) % len(short)])):
            start = time.perf_counter()
            assert client.status(path, body) == 200
            times.append(1000 * (time.perf_counter() - start))
        time.sleep(0.01)
    return *outcome, times
