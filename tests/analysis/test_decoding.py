"""/detokenize, the round trip and the vocabulary API."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from makers import TESTED, maker, makers_decoder
from servers import detail
from texts import texts
from tokenprism.analysis import roundtrip
from tokenprism.analysis.search import index_of
from tokenprism.core.encoding import tokenize
from tokenprism.core.vocabulary import decoded


def detokenize(server, name, ids):
    return server.api.post("/detokenize", json={"tokenizer": name, "ids": ids})


def test_tokens_that_do_not_decode(server):
    answer = detokenize(server, "cl100k_base", [94, 95, 57923]).json()
    assert answer["text"] is None and [token["hex"] for token in answer["tokens"]] == ["a1", "a2", "a6ac"]
    assert detokenize(server, "cl100k_base", "18630 57923 13357 250").json()["text"] == " 馬關"
    for name, total in (("cl100k_base", 773), ("llama3", 1352)):
        assert server.api.get(f"/tokenizers/{name}/tokens?kind=bytes").json()["total"] == total


@pytest.mark.parametrize(("bad", "why"), [(100261, "unassigned"), (-100, "negative"), (2**40, "too large")])
def test_an_id_with_no_token_is_named_with_its_position(server, bad, why):
    assert f"ID {bad} at position 1 is {why}" in detail(detokenize(server, "cl100k_base", [564, bad]), 422)


@pytest.mark.parametrize(
    ("name", "text", "back"),
    [
        ("llama3", "wait , what ?<|eot_id|>", "wait , what ?<|eot_id|>"),
        ("mistral-v1", "  a<s>b 🦉\n", "  a<s>b 🦉\n"),
        ("mistral-v1-legacy", "a<s>b", "a<s> b"),
        ("bert-base-uncased", "Wait , teacup?[SEP]", "wait , teacup ? [SEP]"),
    ],
)
def test_decoding_keeps_special_tokens_and_cleans_nothing(server, catalog, need, name, text, back):
    need(name)
    assert detokenize(server, name, maker(catalog, name)(text, True)).json()["text"] == back


@pytest.mark.parametrize("name", ["gpt2", "gpt-neox", "smollm2", "t5", "xlm-roberta"])
@given(text=texts)
def test_decoding_is_the_librarys(catalog, need, name, text):
    engine = need(name).engine
    ids = engine.encode(text, parse_special=True)
    if decoded(engine.vocabulary.join(ids)) is not None:
        assert engine.decode(ids) == makers_decoder(catalog, name)(ids.tolist())


@pytest.mark.parametrize("name", TESTED)
@given(text=st.one_of(texts, st.text("ab ,\n", max_size=8)))
def test_the_verdict_is_what_decoding_really_gives(catalog, need, name, text):
    engine = need(name).engine
    tokens = tokenize(engine, text, True)
    found = roundtrip.effects(engine.vocabulary, text.encode(), tokens, engine.decode)
    exact = makers_decoder(catalog, name)(maker(catalog, name)(text, True)) == text
    assert all(finding.undone for finding in found) == exact


@pytest.mark.parametrize(
    ("name", "ids", "inserted"),
    [
        ("llama2-legacy", [697, 901, 2655, 1, 11399, 635, 1], [(0, True), (17, False)]),
        ("llama2", [697, 901, 2655, 1, 29576, 17658, 1], [(0, True)]),
    ],
)
def test_a_space_after_a_special_token(server, need, name, ids, inserted):
    need(name)
    result = server.result("one more thing<s>traditionally<s>", name)
    assert [token["id"] for token in result["tokens"]] == ids
    assert [(change["start"], change["undone"]) for change in result["changes"]] == inserted


@pytest.mark.parametrize(
    ("name", "query", "first"),
    [
        ("cl100k_base", "57923", 57923),
        ("cl100k_base", "A6 AC", 57923),
        ("cl100k_base", "a6ac", 57923),
        ("cl100k_base", r"\xa6\xac", 57923),
        ("cl100k_base", "pqw=", 57923),
        ("llama3", "What", 3923),
        ("llama3", "Ġwhat", 1148),
        ("mistral-v1", "▁red", 2760),
        ("mistral-v1", "<0x0A>", 13),
        ("bert-base-uncased", "##cup", 15569),
    ],
)
def test_search(server, need, name, query, first):
    need(name)
    assert server.api.get(f"/tokenizers/{name}/tokens", params={"q": query}).json()["tokens"][0]["id"] == first


@given(st.text("ab e馬", min_size=1, max_size=3))
def test_search_agrees_with_a_plain_loop(need, query):
    vocabulary = need("mistral-v1").vocabulary
    expected = [i for i, token in enumerate(vocabulary.tokens) if query.encode() in token]
    assert index_of(vocabulary).search(query, by="text", sort="id").tolist() == expected


def test_sorting_and_paging(server):
    def listed(query):
        return server.api.get(f"/tokenizers/cl100k_base/tokens?{query}").json()["tokens"]

    assert [token["id"] for token in listed("offset=100254&limit=3")] == [100254, 100255, 100257]
    assert listed("sort=-length&limit=1")[0]["text"] == " " * 128


def test_a_token_has_its_merges_and_checked_examples(server, catalog):
    token = server.api.get("/tokenizers/cl100k_base/tokens/57923").json()
    assert [part["hex"] for part in token["merges"]["parts"]] == ["a6", "ac"]
    for token_id in (57923, 18630, 94, 13357):
        examples = server.api.get(f"/tokenizers/cl100k_base/tokens/{token_id}").json()["examples"]
        assert examples and all(token_id in maker(catalog, "cl100k_base")(found["text"], True) for found in examples)
    assert "unassigned" in detail(server.api.get("/tokenizers/cl100k_base/tokens/100261"), 404)
