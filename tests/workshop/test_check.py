"""What Check finds in a tokenizer, and what Repair does about it."""

import pytest
import tiktoken
from tokenizers import Tokenizer

from makers import read_ranks
from servers import detail
from tokenprism.formats.patterns import PATTERNS
from vocabularies import BYTES, QUOTE, bring, file_of, made, problems, rank_file, tiny_json


@pytest.mark.parametrize(
    ("data", "pattern", "kinds"),
    [
        (rank_file(BYTES | {b"ab": 256}), "cl100k", set()),
        (rank_file(QUOTE), "cl100k", {"missing_bytes", "unreachable_tokens"}),
        (rank_file(BYTES | {b"abc": 256, b"ab": 257}), "cl100k", {"rank_before_parts"}),
        (rank_file(BYTES | {b"ab": 255}), "cl100k", {"duplicate_ranks"}),
        (rank_file(BYTES), r"\p{L}+", {"pattern_skips"}),
        (rank_file(BYTES), "ж{9}", {"pattern_matches_nothing"}),
        (rank_file(BYTES), r"\w*", {"pattern_matches_empty"}),
    ],
    ids=lambda value: "-".join(sorted(value)) if isinstance(value, set) else "",
)
def test_the_report(server, data, pattern, kinds):
    found = problems(server, data, pattern=pattern)
    assert found.keys() == kinds
    assert all(problem["example"] for kind, problem in found.items() if kind != "duplicate_ranks")


@pytest.mark.parametrize("name", ["<empty>", "<unk>", "?"])
def test_a_missing_unknown_token_is_reported_whatever_its_name(server, name):
    assert problems(server, tiny_json(model={"unk_token": name})).keys() == {"cannot_encode"}


def test_saved_truncation_padding_and_dropout_are_reported_and_ignored(server):
    padding = {"strategy": {"Fixed": 10**11}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "a"}
    truncation = {"max_length": 2, "strategy": "LongestFirst", "stride": 0}
    data = tiny_json(padding=padding, truncation=truncation, model={"dropout": 0.9})
    assert {"truncation", "padding", "dropout"} <= problems(server, data).keys()
    assert server.ids("ab" * 20, made(bring(server, data))) == [2] * 20


@pytest.mark.parametrize(("token", "text", "names"), [("“", "“a", "E2, 80, 9C"), ("か", "aか", "E3, 81, 8B")])
def test_the_model_case(server, token, text, names):
    data = rank_file({token.encode(): 0, b"a": 1})
    assert names in problems(server, data, pattern="cl100k")["unreachable_tokens"]["message"]
    broken = made(bring(server, data, pattern="cl100k"))
    assert server.ids(token, broken) == [0]
    message = detail(server.api.post("/tokenize", json={"text": text, "tokenizers": [broken]}), 422)
    assert f"`{text}` one piece" in message and f"{names}, which have no tokens" in message
    assert f"no merge leads to `{token}`" in message

    answer = bring(server, data, pattern="cl100k", repair="true")
    expected = [0, 1] if text.startswith(token) else [1, 0]
    assert server.ids(text, made(answer)) == expected
    assert [added["hex"] for added in answer.json()["added"][255:]] == [token.encode()[:2].hex()]
    ranks = read_ranks(server.api.get(f"/tokenizers/{made(answer)}/file").content)
    assert (
        tiktoken.Encoding("", pat_str=PATTERNS["cl100k"], mergeable_ranks=ranks, special_tokens={}).encode(text)
        == expected
    )


def test_duplicate_ranks_cannot_be_repaired(server):
    assert "Repair can't mend" in detail(
        bring(server, rank_file({b"a": 0, b"b": 0}), pattern="gpt2", repair="true"), 422
    )


def test_repairing_a_tokenizer_json_keeps_every_id(server, catalog, need):
    original = file_of(catalog, need, "smollm2")
    answer = bring(server, original, repair="true")
    assert len(answer.json()["added"]) == 21 and not answer.json()["problems"]
    repaired = Tokenizer.from_buffer(server.api.get(f"/tokenizers/{made(answer)}/file").content)
    assert Tokenizer.from_buffer(original).get_vocab().items() <= repaired.get_vocab().items()
    assert repaired.decode(repaired.encode("a\x04b").ids) == "a\x04b"


def test_mistakes_in_a_vocabulary_are_not_passed_over(server):
    def typed(vocabulary):
        return server.api.post("/tokenizers/check", data={"vocabulary": vocabulary, "pattern": "gpt2"})

    assert "missing quote, comma or brace" in detail(typed('{"a": 0, "b": 1'), 422)
    assert "duplicate_tokens" in typed('{"a": 0, "a": 1}').text
    assert "duplicate_ranks" in problems(server, tiny_json(model={"vocab": {"a": 0, "b": 1, "ab": 2, "c": 1}}))
    assert problems(server, rank_file(BYTES) + b"= 256\n", pattern="gpt2") == {}
