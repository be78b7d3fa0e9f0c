"""Bringing a tokenizer through the API, in every form that people have it in."""

import gzip
import json

import pytest

from servers import detail
from vocabularies import (
    BYTES,
    bring,
    file_of,
    fresh_name,
    made,
    rank_file,
    tiny_json,
)

TEXT = "Hello wörld, 12345 馬關!"


@pytest.mark.parametrize("name", ["llama3", "mistral-v1", "tekken", "bert-base-uncased", "t5"])
def test_the_format_is_told_by_content(server, catalog, need, name):
    mine = made(bring(server, file_of(catalog, need, name)))
    ours, theirs = (server.result(TEXT + "</s>", which, bos=True, eos=True) for which in (mine, name))
    assert ours == theirs | {"tokenizer": mine}
    assert server.api.get(f"/tokenizers/{mine}/file").content == file_of(catalog, need, name)


def test_a_config_brings_its_chat_template(server, catalog, need):
    manifest = need("smollm2").manifest
    mine = made(
        bring(server, catalog.files.read(manifest.source), files={"config": catalog.files.read(manifest.config)})
    )
    assert server.result(None, mine, messages=[{"role": "user", "content": "Hi"}])["count"] == 31


def test_several_files_in_one_field_are_told_by_content(server):
    files = [b"{{ messages[0].content }}<pad>", b"Read me.", json.dumps({"pad_token": "<pad>"}).encode(), tiny_json()]
    answer = server.api.post("/tokenizers", files=[("file", (f"{i}.bin", data)) for i, data in enumerate(files)])
    assert server.ids(None, made(answer), messages=[{"role": "user", "content": "ab"}]) == [2, 3]
    assert any("left out: 1.bin" in problem["message"] for problem in answer.json()["problems"])
    both = [("file", ("a", tiny_json())), ("file", ("b", tiny_json(model={"merges": []})))]
    assert "Bring just one" in detail(server.api.post("/tokenizers", files=both), 422)


def test_a_config_in_the_template_field_is_a_config(server):
    config = json.dumps({"pad_token": "<pad>", "chat_template": "b"})
    name = made(bring(server, tiny_json(), files={"template": config}))
    assert server.ids("<pad>", name) == [3] and server.ids(None, name, messages=[{"role": "user", "content": "a"}]) == [
        1
    ]


def test_where_transformers_reads_a_model_otherwise_that_is_said_and_offered(server, need):
    hub = {"hub": need("smollm2").manifest.hub}
    answer = server.api.post("/tokenizers", data=hub | {"name": fresh_name()})
    (differs,) = (problem for problem in answer.json()["problems"] if problem["kind"] == "transformers_differs")
    assert differs["example"] == "x =  1" and server.ids("x =  1", made(answer)) == [104, 446, 256, 33]
    theirs = made(server.api.post("/tokenizers", data=hub | {"reading": "transformers"}))
    assert server.ids("x =  1", theirs) == [104, 446, 216, 216, 33]
    assert need("smollm2").manifest.notes[0] in differs["message"]
    server.api.delete(f"/tokenizers/{made(answer)}")


def test_a_hub_address(server, need):
    need("gpt2")
    response = server.api.post("/tokenizers", data={"hub": "https://huggingface.co/openai-community/gpt2/tree/main"})
    assert made(response) == "gpt2-2" and server.ids("Ġ a", "gpt2-2") == [128, 254, 257]
    assert "transformers_differs" not in response.text


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 5\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><title>404</title>", "HTML"),
        (b'{"architectures": ["X"], "vocab_size": 9}', "config.json"),
        (b'{"tokenizer_class": "X"}', "tokenizer_config.json"),
        (b'{"a": 0, "b": 1}', "vocab.json"),
        (tiny_json()[:150], "truncated"),
        (b'{"model": {"vocab": {"a}', "truncated"),
        (rank_file(BYTES)[:-5], "truncated"),
        (rank_file(BYTES)[:-2], "truncated"),
        (tiny_json(version="2.0"), "tokenizers 1.0"),
        (gzip.compress(b"a"), "gzip"),
        (b"", "empty"),
        (b"Dear reader,\nhello.", "not a rank file"),
        (b"YQ== 0\nnot base64\nYg== 1\n", "Line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named(server, data, what):
    assert what in detail(bring(server, data, pattern="cl100k"), 422)


def test_a_truncated_sentencepiece_model(server, catalog, need):
    assert "cut short" in detail(bring(server, file_of(catalog, need, "mistral-v1")[:200_001]), 422)


@pytest.mark.parametrize(
    "text",
    [
        "YQ== 0\r\nYg== 1\r\n",
        "\ufeffYQ==\t0\n\nYg==\t1",
        "My ranks\n\ntoken;rank\nYQ==;0\nYg==;1\n;\n",
        '"YQ==",0\r"Yg==",1\r',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rank_files_as_people_save_them(server, text, encoding):
    name = made(bring(server, text.encode(encoding), pattern="cl100k_base"))
    assert server.api.get(f"/tokenizers/{name}/file").content == b"YQ== 0\nYg== 1\n"


def test_a_rank_file_needs_a_pattern_and_takes_special_tokens(server):
    assert "Give a pattern" in detail(bring(server, rank_file(BYTES)), 422)
    assert "No pattern is named" in detail(bring(server, rank_file(BYTES), pattern="cl10k"), 422)
    name = made(bring(server, rank_file(BYTES), pattern=r"(?s).", special="<|endoftext|> 300\n<x>"))
    assert server.ids("a<x>", name, eos=True) == [97, 301, 300]


def test_a_sentencepiece_config_counts(server, catalog, need):
    tokens = {"32000": {"content": "<|im_end|>", "special": True}}
    config = {
        "added_tokens_decoder": tokens,
        "eos_token": "<|im_end|>",
        "add_prefix_space": False,
        "chat_template": "{% if %}",
    }
    answer = bring(server, file_of(catalog, need, "mistral-v1"), files={"config": json.dumps(config)})
    assert server.ids("second", made(answer), eos=True) == [6562, 32000]
    assert answer.json()["problems"][0]["kind"] == "chat_template"
