"""Vocabularies and lists of tokens, as people type them."""

import pytest

from tokenprism.reading.typed import read_token_list, read_typed_vocabulary
from vocabularies import QUOTE


@pytest.mark.parametrize(
    "typed",
    [
        '{"“": 0, "a": 1}',
        "{b'\\xe2\\x80\\x9c': 0, b'a': 1}",
        "“\r\n\r\na\r\n",
        "“ 0\na 1",
        "{`“`: 0, `a`: 1}",
        "“,0\na,1",
        '["“", "a"]',
    ],
)
def test_typed_vocabularies(typed):
    assert dict(read_typed_vocabulary(typed)) == QUOTE


@pytest.mark.parametrize("typed", ["\ufeff0\r\n1\r\n\r\né\r\n", '["0", "1", "é"]', '0\n"1"\né'])
def test_typed_lists(typed):
    assert read_token_list(typed) == ["0", "1", "é"]


@pytest.mark.parametrize("tokens", [[" b", " ", "c "], ["New York City"], ["1,000,000"], [" the"]])
def test_a_line_is_one_token_exactly(tokens):
    assert read_token_list("\n".join(tokens)) == tokens
    assert read_typed_vocabulary("\n".join(tokens)) == [(token.encode(), i) for i, token in enumerate(tokens)]
