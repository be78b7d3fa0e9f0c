"""Everything else: starting, spans, decoding, search, chat, the workshop and the command."""

import gzip
import json
import subprocess
import time
from functools import partial

import httpx
from llama_models.datatypes import RawMessage
from llama_models.llama3.chat_format import ChatFormat
from llama_models.llama3.tokenizer import Tokenizer as Llama3
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from playwright.sync_api import sync_playwright
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from harness import COMMAND, HOME, KB, MB, Client, clock, medians, megabytes, ms, row, table, tokenprism
from keystroke import launch
from samples import sample
from tokenprism.catalog.catalog import Catalog
from tokenprism.core.encoding import tokenize
from tokenprism.formats.patterns import PATTERNS
from tokenprism.settings import Settings

catalog = Catalog(Settings(home=HOME))


def beside(what, ours, other, theirs):
    row(what, ms(ours), other, ms(theirs), f"{ours / theirs:.2f}x")


def starting():
    table("Starting", "first page after", "its weight, compressed", "held with the three defaults")
    began = time.perf_counter()
    with tokenprism(ready="/") as ours:
        took = time.perf_counter() - began
        with sync_playwright() as playwright:
            page = launch(playwright).new_page()
            responses = []
            page.on("response", lambda response: responses.append(response))
            page.goto(f"http://127.0.0.1:{ours.port}/", wait_until="networkidle")
            weight = sum(len(gzip.compress(response.body(), 5)) for response in responses)
        row(f"{took:.2f} s", f"{weight / KB:.0f} KB", f"{megabytes(ours):.0f} MB")


def spans_and_decoding(client):
    meta, engine = Llama3.get_instance().model, catalog.load("llama3").engine
    bare = partial(clock, meta.encode_to_numpy, disallowed_special=())
    ours, theirs = medians(9, partial(sample, "mixed", MB), lambda text: clock(tokenize, engine, text, True), bare)
    beside("Llama 3's IDs and spans of 1 MB", ours, "tiktoken's bare encode", theirs)
    decoding, encoding = medians(
        5,
        lambda: meta.encode_ordinary(sample("mixed", 2 * MB))[:250_000],
        lambda ids: client.time("/detokenize", {"tokenizer": "llama3", "ids": ids}),
        lambda ids: client.time("/tokenize", {"tokenizers": ["llama3"], "text": meta.decode(ids)}),
    )
    beside("/detokenize of 250,000 IDs", decoding, "/tokenize of their text", encoding)


def chat(client):
    def conversation():
        roles = ["system", *["user", "assistant"] * 99, "user"]
        return [{"role": role, "content": sample("English", 400)} for role in roles]

    meta = ChatFormat(Llama3.get_instance())
    mistral = MistralTokenizer.from_file(catalog.files.path(catalog.manifests["tekken"].source))
    smol = catalog.manifests["smollm2"]
    template = json.loads(catalog.files.read(smol.config))["chat_template"]
    hub = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_buffer(catalog.files.read(smol.source)), chat_template=template
    )
    makers = {
        "llama3": lambda messages: meta.encode_dialog_prompt([RawMessage(**message) for message in messages]),
        "tekken": lambda messages: mistral.encode_chat_completion(ChatCompletionRequest.from_openai(messages)),
        "smollm2": lambda messages: hub.apply_chat_template(messages, add_generation_prompt=True),
    }
    for name, make in makers.items():

        def as_text(messages, name=name):
            asked = json.dumps({"messages": messages, "tokenizers": [name], "detail": "count"}).encode()
            prompt = json.loads(client.call("/tokenize", asked))["results"][0]["text"]
            uncached = prompt.replace(" the ", " thy ")
            return client.time("/tokenize", {"text": uncached, "tokenizers": [name]})

        def as_chat(messages, name=name):
            return client.time("/tokenize", {"messages": messages, "tokenizers": [name]})

        ours, theirs, text = medians(9, conversation, as_chat, partial(clock, make), as_text)
        beside(
            f"A chat of 200 messages, {name}", ours, "1.5x its maker's code + its prompt as text", 1.5 * theirs + text
        )


def training(client):
    corpus = sample("mixed", 10 * MB)

    def bare(_):
        tokenizer = Tokenizer(models.BPE())
        stages = [
            pre_tokenizers.Split(Regex(PATTERNS["llama3"]), "isolated"),
            pre_tokenizers.ByteLevel(False, use_regex=False),
        ]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(stages)
        trainer = trainers.BpeTrainer(
            vocab_size=8000, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
        )
        return clock(tokenizer.train_from_iterator, corpus.splitlines(keepends=True), trainer)

    def ours(_):
        client.call("/tokenizers/trained", method="DELETE")
        return client.time(
            "/tokenizers/train", {"name": "trained", "text": corpus, "vocab_size": 8000, "protected": [*"0123456789"]}
        )

    own, theirs = medians(3, lambda: None, ours, bare)
    beside("Training on 10 MB, digits protected", own, "the bare trainer", theirs)


def alone(client, url):
    table("Other features (ms)", "what", "ms")
    queries = ["e", "the", "A6+AC", "57923", "%E9%A6%AC", "&sort=-length", "a&sort=length&kind=text"]
    for what, path in (("API", "/tokenizers/llama4/tokens?q="), ("page", "/vocabulary?tokenizer=llama4&q=")):
        times = [medians(5, partial(str, path + query), client.time)[0] for query in queries]
        row(f"The slowest of {len(queries)} searches of Llama 4's 202,048 tokens, {what}", ms(max(times)))
    file = catalog.files.path(catalog.manifests["llama4"].source)
    checking = partial(httpx.post, f"{url}/tokenizers/check", files={"file": file.read_bytes()}, timeout=60)
    row("Checking that vocabulary, API", ms(clock(lambda: checking().raise_for_status())))
    for size in (KB, MB):
        took = medians(
            5,
            partial(sample, "mixed", size),
            lambda text: client.time("/tokenize", {"text": text, "tokenizers": ["trained"]}),
        )
        row(f"/tokenize of {size:,} bytes with that trained tokenizer, in the sandbox", ms(took[0]))
    text = sample("mixed", MB).encode()
    for to in ("json", "csv", "html"):
        row(
            f"Exporting 1 MB in one column as {to.upper()}",
            ms(clock(client.call, f"/live/text/export?tokenizers=llama3&to={to}", text)),
        )
    client.call("/tokenizers/copy", method="DELETE")
    for arguments in (["list"], ["add", "gpt2"], ["add", str(file), "--name", "copy"]):
        shown = " ".join(argument if argument != str(file) else "LLAMA4_FILE" for argument in arguments)
        row(f"`tokenprism {shown}`", ms(clock(subprocess.run, [*COMMAND, *arguments], check=True, capture_output=True)))


def features():
    starting()
    with tokenprism() as ours:
        table("Features beside their yardsticks", "what", "ms", "yardstick", "ms", "ratio")
        for measure in (spans_and_decoding, chat, training):
            measure(Client(ours.port))
        alone(Client(ours.port), f"http://127.0.0.1:{ours.port}")
