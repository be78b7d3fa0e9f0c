"""How added tokens are matched, in each format."""

import pytest
from tokenizers import Tokenizer

from promises import check_promises
from servers import detail
from vocabularies import bring, file_of, fresh_name, llama_style, made


def extend(server, base, *tokens):
    return server.api.post(f"/tokenizers/{base}/extend", json={"name": fresh_name(), "tokens": tokens})


@pytest.mark.parametrize(("normalized", "matches"), [(True, True), (False, False)])
def test_a_normalized_token_on_bert(server, need, normalized, matches):
    name = made(
        extend(server, need("bert-base-uncased").manifest.name, {"content": "MyToken", "normalized": normalized})
    )
    assert server.ids("MyToken", name) == [30522] and (server.ids("mytoken", name) == [30522]) == matches
    check_promises("a MyToken mytoken", server.result("a MyToken mytoken", name))


def test_a_normalized_token_on_legacy_llama_swallows_a_space(server, catalog, need):
    base = made(bring(server, llama_style(file_of(catalog, need, "mistral-v1"), prepend=True)))
    name = made(extend(server, base, {"content": "1", "normalized": True}))
    result = server.result("1 a 1 a1", name)
    library = Tokenizer.from_buffer(server.api.get(f"/tokenizers/{name}/file").content)
    assert [token["id"] for token in result["tokens"]] == library.encode("1 a 1 a1").ids
    assert [token["text"] for token in result["tokens"]] == ["1", " a", "1", " a", "1"]
    assert [(c["kind"], c["start"], c["end"], c["cause"]) for c in result["changes"]] == [
        ("dropped", 3, 4, "swallowed")
    ]


@pytest.mark.parametrize(("base", "first"), [("llama3", 128256), ("mistral-v1", 32000), ("tekken", 131072)])
def test_extending_the_other_formats(server, base, first):
    name = made(extend(server, base, {"content": "<tool>", "special": True}, {"content": "zzqq"}))
    assert server.ids("<tool>zzqq", name) == [first, first + 1]
    as_text = server.ids("<tool>zzqq", name, parse_special=False)
    assert as_text == [*server.ids("<tool>", base), first + 1]


def test_an_added_token_that_the_library_would_garble_is_refused(server, need):
    assert "bytes E9" in detail(extend(server, need("gpt2").manifest.name, {"content": "é"}), 422)


def test_an_added_token_that_the_library_decodes_wrongly_is_pointed_out(server, need):
    answer = extend(server, need("gpt2").manifest.name, {"content": "Zürich"})
    assert [problem["kind"] for problem in answer.json()["problems"]] == ["garbled_by_decoder"]
