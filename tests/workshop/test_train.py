"""Training a tokenizer, with protected tokens."""

import pytest
from tokenizers import Tokenizer

from servers import detail
from vocabularies import CORPUS, fresh_name, made


def train(server, protected, **fields):
    body = {"name": fresh_name(), "text": CORPUS, "vocab_size": 400, "protected": protected} | fields
    return server.api.post("/tokenizers/train", json=body)


def test_protected_tokens_are_whole_never_merged_and_survive_decoding(server):
    name = made(train(server, [*"0123456789", "é", "café", "fé s"], vocab_size=270))
    library = Tokenizer.from_buffer(server.api.get(f"/tokenizers/{name}/file").content)
    text = "12345 café écafé sold é"
    pieces = [library.decode([i]) for i in library.encode(text).ids]
    assert pieces[:10] == [*"12345", " ", "café", " ", "é", "café"] and "".join(pieces) == text
    assert server.ids(text, name) == library.encode(text).ids and library.get_vocab_size() == 270
    vocabulary = [library.decode([i]) for i in range(270)]
    assert sorted(token for token in vocabulary if set(token) & {*"0123456789é"}) == [
        *"0123456789",
        "café",
        "fé s",
        "é",
    ]
    assert len(server.ids("2024", made(train(server, [])))) < 4
    assert not any("éclairs, and" in path.read_text() for path in (server.home / "tokenizers" / name).iterdir())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"vocab_size": 10}, "from 256"),
        ({"text": " "}, "no text"),
        ({"protected": [""]}, "empty"),
        ({"pattern": "(("}, "pattern"),
        ({"pattern": r"\d{1,2}+"}, "possessive"),
    ],
)
def test_bad_training(server, fields, cause):
    assert cause in detail(train(server, **{"protected": []} | fields), 422)
