"""Each parser of ours, and each page, on mangled input. Anything but a TokenprismError or a 4xx is a fault."""

import json
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from texts import texts
from tokenprism.catalog.address import hub_address
from tokenprism.errors import TokenprismError
from tokenprism.formats.patterns import named_pattern
from tokenprism.formats.ranks.file import read_rank_file
from tokenprism.reading.id_list import read_paste
from tokenprism.reading.pasted_chat import read_pasted
from tokenprism.reading.typed import read_special_tokens, read_token_list, read_typed_vocabulary
from tokenprism.web.pages.line_ends import meant_text
from tokenprism.workshop.check import check
from tokenprism.workshop.readings import read_upload
from tokenprism.workshop.upload import Upload
from vocabularies import QUOTE, rank_file, tiny_json

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

SYNTAX = [*"[]{}(),;:='\"\\#`.-+ \t\r\n01a٣²", "...", "12", "9" * 20, "YQ==", "b'", "tensor(", "\\ud800", "null", "1e9"]
CHAT = ['"messages"', '"role"', '"user"', '"content"', '"tool_calls"', '"tools"', '"function"', '"system"']
mangled = st.lists(st.one_of(st.sampled_from(SYNTAX), st.sampled_from(SYNTAX + CHAT), texts), max_size=14).map("".join)

KEYS = ["role", "content", "type", "text", "name", "function", "arguments", "tool_calls", "tool_call_id", "id"]
KEYS += ["parameters", "properties", "enum", "description"]
values = st.recursive(
    st.sampled_from([None, True, 0, 1.5, 10**30, "", "user", "assistant", "tool", "text", "{}", "abcdefghi", "<s>"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)
functions = st.fixed_dictionaries({"name": st.just("f")}, optional=dict.fromkeys(KEYS[6:], values))
calls = st.lists(st.fixed_dictionaries({"function": functions}, optional={"id": values, "type": values}), max_size=2)
messages = st.fixed_dictionaries(
    {"role": st.sampled_from(["system", "user", "assistant", "tool"])},
    optional={"content": texts | values, "tool_calls": calls, "name": values, "tool_call_id": values},
)

PARSERS = {
    "ids": read_paste,
    "request": read_pasted,
    "rank file": read_rank_file,
    "vocabulary": read_typed_vocabulary,
    "special tokens": read_special_tokens,
    "token list": read_token_list,
    "pattern": named_pattern,
    "hub id": hub_address,
    "line ends": lambda text: meant_text(text, "mixed", text[::-1]),
}


@pytest.mark.parametrize("name", PARSERS)
@given(text=mangled)
def test_text_parsers_raise_only_user_errors(name, text):
    with suppress(TokenprismError):
        PARSERS[name](text)


@given(st.sampled_from([rank_file(QUOTE), tiny_json()]), st.integers(0, 400), st.integers(0, 6), mangled)
def test_damaged_files_raise_only_user_errors(file, at, gone, text):
    with suppress(TokenprismError):
        check(read_upload(Upload([("a", file[:at] + text.encode()[:8] + file[at + gone :])], pattern="cl100k")))


CONFIG_KEYS = ["added_tokens_decoder", "0", "5", "content", "special", "rstrip", "bos_token", "pad_token", "legacy"]
CONFIG_KEYS += ["additional_special_tokens", "extra_special_tokens", "add_prefix_space", "chat_template", "name"]
configs = st.recursive(
    st.sampled_from([None, True, False, 0, "", "a", "<s>", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(CONFIG_KEYS), inner, max_size=4),
    max_leaves=10,
)


@given(st.sampled_from([rank_file(QUOTE), tiny_json()]), configs)
def test_any_config_raises_only_user_errors(file, config):
    with suppress(TokenprismError):
        files = [("a", file), ("tokenizer_config.json", json.dumps(config).encode())]
        check(read_upload(Upload(files, pattern="cl100k")))


@given(st.lists(messages, min_size=1, max_size=4), st.none() | calls)
def test_no_chat_is_a_500(server, catalog, messages, tools):
    names = ["llama3", "llama4", "mistral-v1", "tekken", "cl100k_base", "smollm2", "o200k_harmony"]
    here = ",".join(name for name in names if catalog.entry(name).available)
    body = json.dumps({"messages": messages, "tools": tools})
    assert (
        server.api.post(f"/live/chat/comparison?tokenizers={here}&differences=on&limit=3", content=body).status_code
        < 500
    )


SETTINGS = ["at", "above", "below", "width", "goto", "unit", "steps", "limit", "price", "page", "line_ends", "original"]
SETTINGS += ["version", "base", "head", "tail"]
SETTINGS += ["differences", "bos_eos", "ids", "add", "remove", "form", "column", "index", "q", "offset", "script"]
numbers = st.sampled_from(["0", "1", "2", "-1", "99", "2147483647", "1e99", "1e-99", "0.5", "on"])


@given(
    st.sampled_from(["/", "/chat", "/decode", "/workshop", "/vocabulary", "comparison", "inspect", "export"]),
    st.sampled_from(["text", "decode"]),
    st.dictionaries(st.sampled_from(SETTINGS), numbers | numbers | mangled, max_size=6),
    mangled | st.lists(st.integers(-200, 101_000)).map(str),
    st.sampled_from(["ids", "text", "curl", "python", "json", "csv", "html"]),
)
def test_no_page_is_a_500(server, path, mode, settings, text, to):
    if path.startswith("/"):
        response = server.api.get(f"{path}?{urlencode(settings | {'text': text})}")
    else:
        query = urlencode({"column": 0, "index": 0, "to": to, "differences": "on"} | settings)
        response = server.api.post(f"/live/{mode}/{path}?{query}", content=text.encode())
    assert response.status_code < 500
