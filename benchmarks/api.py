"""/tokenize beside llama.cpp's server, and beside each maker's own library."""

import os
import shutil
from functools import partial

import sentencepiece
import tokenizers

import llama3_gguf
from harness import (
    ENGINES,
    HOME,
    KB,
    MB,
    Client,
    clock,
    label,
    medians,
    ms,
    ratio,
    rounds_for,
    row,
    serving,
    table,
    tokenprism,
    watching_memory,
)
from samples import KINDS, sample
from tokenprism.catalog.catalog import Catalog
from tokenprism.settings import Settings


def ask(client, name, detail="tokens"):
    return lambda text: client.time("/tokenize", {"text": text, "tokenizers": [name], "detail": detail})


def peer():
    program = shutil.which(os.environ.get("LLAMA_SERVER", "llama-server"))
    if not program:
        print("\nllama.cpp is left out: put llama-server on PATH, or its path in LLAMA_SERVER.")
        return
    if not (model := HOME / "llama3.gguf").exists():
        llama3_gguf.main(str(model))
    heads = "llama.cpp, pieces", "tokens", "speed", "llama.cpp, IDs", "IDs", "speed"
    table("Llama 3 beside llama.cpp (ms)", "text", "size", *heads)
    argv = [program, "-m", str(model), "--host", "127.0.0.1", "--no-warmup", "--offline"]
    with serving(argv, "/health") as theirs, tokenprism() as ours:
        llama, client = Client(theirs.port), Client(ours.port)
        for kind in ("English, shuffled", "code, shuffled", "non-Latin"):
            for size in (KB, 100 * KB, MB):
                cells = []
                for detail in ("tokens", "ids"):
                    peer_ms, our_ms = medians(
                        rounds_for(size),
                        partial(sample, kind, size),
                        lambda text, detail=detail: llama.time(
                            "/tokenize", {"content": text, "with_pieces": detail == "tokens"}
                        ),
                        ask(client, "llama3", detail),
                    )
                    cells += [ms(peer_ms), ms(our_ms), ratio(peer_ms, our_ms)]
                row(kind, label(size), *cells)


def libraries():
    catalog = Catalog(Settings(home=HOME))
    title = "Full tokens over HTTP, beside the library's own encode with offsets (ms)"
    table(title, "tokenizer", "text", "size", "library", "Tokenprism", "speed")
    with tokenprism() as ours:
        for name in ENGINES[2:]:
            data = catalog.files.read((manifest := catalog.manifests[name]).source)
            if manifest.format == "sentencepiece":
                library = sentencepiece.SentencePieceProcessor(model_proto=data)
                encode = partial(lambda sp, text: sp.encode(text.encode(), return_type="offset_mapping"), library)
            else:
                encode = partial(
                    lambda hf, text: hf.encode(text, add_special_tokens=False).offsets,
                    tokenizers.Tokenizer.from_buffer(data),
                )
            for kind, size in [("plain", 100 * KB), *((kind, MB) for kind in ("plain", *KINDS))]:
                theirs, own = medians(
                    3, partial(sample, kind, size), partial(clock, encode), ask(Client(ours.port), name)
                )
                row(name, kind, label(size), ms(theirs), ms(own), ratio(theirs, own))


def scaling():
    sizes = (KB, 100 * KB, MB, 10 * MB)
    table("Full tokens on every engine (ms)", "tokenizer", "text", *map(label, sizes), "10 MB / 1 MB", "peak MB")
    for name in ENGINES:
        for kind in KINDS:
            with tokenprism() as ours:
                work = ask(Client(ours.port), name)
                times = [
                    medians(min(rounds_for(size), 20), partial(sample, kind, size), work)[0] for size in sizes[:-1]
                ]
                with watching_memory(ours) as readings:  # apart, because watching takes a share of the cores
                    work(sample(kind, sizes[-1]))
                times.append(work(sample(kind, sizes[-1])))
            row(name, kind, *map(ms, times), ratio(times[-1], times[-2]), f"{max(readings):,.0f}")
