"""Spans, cuts and the round trip on pipelines that users bring and that no tested catalogue entry has."""

import json
import re
from functools import cache

import pytest
import sentencepiece
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers

from makers import json_encoder, read_ranks
from promises import as_json, check_promises
from texts import long_texts, texts
from tokenprism.analysis import roundtrip
from tokenprism.core.changes import Cause
from tokenprism.core.encoding import encode, encode_with_loss, tokenize
from tokenprism.core.vocabulary import decoded
from tokenprism.formats.options import Options
from tokenprism.formats.patterns import DEEPSEEK, ONIGURUMA
from tokenprism.formats.table import load_engine
from tokenprism.workshop.train import train
from vocabularies import BYTES, CORPUS, llama_style, rank_file, unigram_model


def edited(data, added=(), **stages):
    tokenizer = Tokenizer.from_buffer(data)
    for name, stage in stages.items():
        setattr(tokenizer, name, stage)
    tokenizer.add_tokens(list(added))
    return tokenizer.to_str().encode()


def splits(*patterns):
    stages = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in patterns]
    return pre_tokenizers.Sequence([*stages, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])


def without_fallback(data):
    file = json.loads(data)
    file["model"]["byte_fallback"] = False
    return json.dumps(file).encode()


ALBERT = [normalizers.Replace("##", '"'), normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()]
STRIPPING = [AddedToken("<mask>", lstrip=True, special=True), AddedToken("<s>", rstrip=True, special=True)]
# Each is made from a catalogue file, and says whether its text can be cut in chunks.
PIPELINES = {
    "qwen": (
        "gpt2",
        True,
        lambda data: edited(data, normalizer=normalizers.NFC(), pre_tokenizer=splits(ONIGURUMA["qwen"])),
    ),
    "deepseek": ("gpt2", True, lambda data: edited(data, pre_tokenizer=splits(*DEEPSEEK))),
    "cl100k": ("gpt2", True, lambda data: edited(data, pre_tokenizer=splits(ONIGURUMA["cl100k"]))),
    "stripping": ("gpt2", True, lambda data: edited(data, STRIPPING)),
    "prefix space": ("gpt2", False, lambda data: edited(data, pre_tokenizer=pre_tokenizers.ByteLevel())),
    "gemma": ("mistral-v1", True, lambda data: llama_style(data, prepend=False)),
    "legacy llama": ("mistral-v1", False, lambda data: llama_style(data, prepend=True)),
    "unknown bpe": ("mistral-v1", False, lambda data: without_fallback(llama_style(data, prepend=True))),
    "albert": ("t5", False, lambda data: edited(data, normalizer=normalizers.Sequence(ALBERT))),
    "added to bert": (
        "bert-base-uncased",
        True,
        lambda data: edited(data, [AddedToken("Hello", normalized=True), "THE"]),
    ),
    "normalized special": (
        "gpt2",
        False,
        lambda data: edited(
            data, [AddedToken("<SPECIAL_20>", special=True, normalized=True)], normalizer=normalizers.Lowercase()
        ),
    ),
    "trained": ("mistral-v1", True, lambda _: train(CORPUS, 400, "o200k", ["1", "12", "é", "café", "the the"]).data),
}


@cache
def built(catalog, kind):
    base, _, make = PIPELINES[kind]
    data = make(catalog.files.read(catalog.manifests[base].source))
    return load_engine(data, Options("tokenizer.json")), json_encoder(data)


@pytest.mark.parametrize("kind", PIPELINES)
@given(text=long_texts, parse_special=st.booleans(), size=st.integers(1, 9))
def test_tokenizer_json_pipelines(catalog, need, kind, text, parse_special, size):
    need(PIPELINES[kind][0])
    engine, theirs = built(catalog, kind)
    assert (engine.cuts is not None) == PIPELINES[kind][1]
    tokens = tokenize(engine, text, parse_special, size)
    assert tokens.ids.tolist() == encode(engine, text, parse_special, size).tolist() == theirs(text, parse_special)
    result = as_json(engine.vocabulary, tokens)
    check_promises(text, result)
    assert encode_with_loss(engine, text, parse_special, size)[1] == tokens.lost
    assert all(change["end"] - change["start"] < 24 for change in result["changes"] if change["kind"] == "replaced")
    if decoded(engine.vocabulary.join(tokens.ids)) is not None:
        found = roundtrip.effects(engine.vocabulary, text.encode(), tokens, engine.decode)
        assert all(finding.undone for finding in found) == (engine.decode(tokens.ids) == text)


@cache
def unigram():
    data = unigram_model()
    return load_engine(data, Options("sentencepiece")), sentencepiece.SentencePieceProcessor(model_proto=data)


@given(texts)
def test_sentencepiece_with_a_normalizer_and_unknowns(text):
    engine, theirs = unigram()
    result = as_json(engine.vocabulary, tokenize(engine, text, False))
    assert [token["id"] for token in result["tokens"]] == theirs.encode(text)
    check_promises(text, result)
    assert all(change["cause"] != "skipped" for change in result["changes"])


@given(texts)
def test_a_pattern_that_skips_text(text):
    engine = load_engine(rank_file(BYTES), Options("ranks", pattern=r" ?[a-z]+"))
    result = as_json(engine.vocabulary, tokenize(engine, text, True))
    check_promises(text, result)
    assert {change["kind"] for change in result["changes"]} <= {"dropped"}
    kept = sum(len(match) for match in re.findall(r" ?[a-z]+", text))
    assert encode_with_loss(engine, text, True)[1] == len(text.encode()) - kept


@given(text=long_texts, size=st.integers(1, 9))
def test_kimis_pattern(catalog, text, size):
    engine, theirs = kimi(catalog)
    assert encode(engine, text, True, size).tolist() == theirs.encode_ordinary(text)


@cache
def kimi(catalog):
    """As in Moonshot's tokenization_kimi.py, on another vocabulary."""
    upper, lower = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
    word = r"[^\r\n\p{L}\p{N}]?%s(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    parts = [r"[\p{Han}]+", word % f"{upper}*{lower}+", word % f"{upper}+{lower}*", r"\p{N}{1,3}"]
    parts += [r" ?[^\s\p{L}\p{N}]+[\r\n]*", r"\s*[\r\n]+", r"\s+(?!\S)", r"\s+"]
    data = catalog.files.read(catalog.manifests["llama3"].source)
    theirs = tiktoken.Encoding("", pat_str="|".join(parts), mergeable_ranks=read_ranks(data), special_tokens={})
    return load_engine(data, Options("ranks", "kimi")), theirs


def test_whitespace_of_any_kind_is_swallowed_and_not_lost(catalog, need):
    need("gpt2")
    tokens = tokenize(built(catalog, "stripping")[0], "a<s>\xa0b", True)
    assert (tokens.changes["cause"].tolist(), tokens.lost) == ([Cause.SWALLOWED], 0)


def test_a_special_token_that_is_found_after_normalizing_has_its_own_span(catalog, need):
    added = [AddedToken("<L>", special=True, normalized=True)]
    data = edited(catalog.files.read(need("gpt2").manifest.source), added, normalizer=normalizers.Lowercase())
    tokens = tokenize(load_engine(data, Options("tokenizer.json")), "Hello <L>\n\nWORLD <l> it", True)
    assert tokens.ends.tolist() == [5, 6, 9, 10, 11, 16, 17, 20, 23]
