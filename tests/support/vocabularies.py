"""Small tokenizer files, made for the tests, and how a test brings one to the server."""

import base64
import io
import json
from itertools import count

import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers

BYTES = {bytes([byte]): byte for byte in range(256)}
QUOTE = {"“".encode(): 0, b"a": 1}
CORPUS = "".join(
    f"In {1800 + i % 230} the café sold {i * 7919 % 10007} éclairs, and café é 2024.\n" for i in range(1500)
)

_numbers = count()


def fresh_name():
    return f"made-{next(_numbers)}"


def rank_file(ranks):
    pairs = ranks.items() if isinstance(ranks, dict) else ranks
    return b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for token, rank in pairs)


def tiny_json(**changes):
    file = json.loads(Tokenizer(models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")])).to_str())
    file["model"] |= changes.pop("model", {})
    return json.dumps(file | changes).encode()


def unigram_model():
    """With SentencePiece's defaults: NFKC, collapsed whitespace and no byte fallback."""
    model = io.BytesIO()
    lines = iter(CORPUS.splitlines())
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, vocab_size=60, minloglevel=2)
    return model.getvalue()


def llama_style(model_file, *, prepend):
    """A SentencePiece BPE as a tokenizer.json: Llama's legacy form, or without `prepend` Gemma's."""
    library = sentencepiece.SentencePieceProcessor(model_proto=model_file)
    vocab = {library.id_to_piece(i): i for i in range(library.vocab_size())}
    pairs = [(t[:i], t[i:]) for t in vocab for i in range(1, len(t)) if t[:i] in vocab and t[i:] in vocab]
    pairs.sort(key=lambda pair: -library.get_score(vocab["".join(pair)]))
    tokenizer = Tokenizer(models.BPE(vocab, pairs, unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁")] * prepend + [normalizers.Replace(" ", "▁")])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps + [decoders.Strip(" ", 1, 0)] * prepend)
    return tokenizer.to_str().encode()


def bring(server, data, path="/tokenizers", files=None, **fields):
    named = {"name": fresh_name()} if path == "/tokenizers" else {}
    return server.api.post(path, files={"file": ("tokenizer.model", data), **(files or {})}, data=named | fields)


def made(response):
    assert response.status_code == 201, response.text
    return response.json()["name"]


def file_of(catalog, need, name):
    return catalog.files.read(need(name).manifest.source)


def problems(server, data, **fields):
    response = bring(server, data, "/tokenizers/check", **fields)
    assert response.status_code == 200, response.text
    return {problem["kind"]: problem for problem in response.json()["problems"]}
