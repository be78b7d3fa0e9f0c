"""No one request holds the server's room, memory or threads. How long each takes is in benchmarks/strain.py."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from makers import maker
from promises import check_promises
from servers import detail
from tokenprism.catalog.catalog import Catalog
from tokenprism.core import encoding
from tokenprism.errors import TooLargeError
from tokenprism.settings import Settings
from tokenprism.wanted import AbandonedError, abandoned
from tokenprism.web import bodies, lingering, routes
from tokenprism.web.app import create_app


def test_a_body_that_stops_coming_gets_408(new_home, monkeypatch):
    monkeypatch.setattr(routes, "SILENT_SECONDS", 0.05)
    monkeypatch.setattr(lingering, "LINGER_SECONDS", 0.05)
    app = create_app(Settings(home=new_home()))

    async def stalling():
        yield b'{"text":'
        await asyncio.Event().wait()

    async def ask():
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
        async with app.router.lifespan_context(app), client:
            return await client.post("/tokenize", content=stalling())

    with ThreadPoolExecutor() as thread:  # the browser's loop may be running on this one
        assert "stopped coming" in detail(thread.submit(asyncio.run, ask()).result(), 408)


def test_a_million_floats_get_one_short_error(server):
    answer = server.api.post("/detokenize", json={"tokenizer": "llama3", "ids": [279] * 100_000 + [1.5] * 1_000_000})
    assert detail(answer, 422).endswith("The one at position 100000 is not.")


def test_quoted_ids_are_read(server):
    answer = server.api.post("/detokenize", json={"tokenizer": "llama3", "ids": json.dumps(["279"] * 50_000)})
    assert answer.json()["text"] == " the" * 50_000


def test_too_many_json_values_are_refused_but_commas_in_a_text_are_none(server):
    chat = {"messages": [{"role": "user", "content": "Hi"}], "tools": [[]] * 500_001}
    assert "500,000 JSON values" in detail(server.api.post("/tokenize", json=chat), 413)
    assert server.result('", [{\\' * 200_000, "llama3", detail="count")["count"] > 200_000


@given(st.lists(st.text('\\",[{a', max_size=6), min_size=1, max_size=12), st.integers(2, 9))
def test_values_are_counted_wherever_a_slice_ends(strings, size):
    body = json.dumps(strings).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "_SLICE", size)
        patch.setattr(bodies, "JSON_VALUES", len(strings))
        bodies.check_values(body)
        patch.setattr(bodies, "JSON_VALUES", len(strings) - 1)
        with pytest.raises(TooLargeError):
            bodies.check_values(body)


def test_abandoned_work_stops_at_its_next_step():
    has_left, done = Event(), []
    token = abandoned.set(has_left)
    with pytest.raises(AbandonedError):
        encoding.on_threads(lambda i: (done.append(i), has_left.set()), range(1000))
    abandoned.reset(token)
    assert 0 < len(done) <= 8


def test_the_tokenizer_used_longest_ago_makes_room(catalog, need):
    names = ["mistral-v1", "t5", "bert-base-uncased"]
    room = sum(need(name).memory for name in names) // 1_000_000 - 1
    small = Catalog(Settings(home=catalog.files.home, tokenizer_megabytes=room), sandboxed=False)
    for name in ("mistral-v1", "t5", "mistral-v1", "bert-base-uncased"):
        small.load(name)
    assert {loaded.name for loaded in small.loaded()} == {"mistral-v1", "bert-base-uncased"}


def test_a_run_that_would_swell_past_the_limit_is_refused(server, need):
    body = {"text": "ﷺ" * 400_000, "tokenizers": [need("xlm-roberta").name]}
    assert "The limit for that is 12 MB" in detail(server.api.post("/tokenize", json=body), 413)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bert-base-uncased", "馬關，" * 9_000),
        ("bert-base-uncased", "ACGT" * 30_000),
        ("xlm-roberta", "ﷺ" * 2_000),
        ("t5", "🇺🇸" * 15_000 + "e\u0301"),
    ],
    ids=["Han", "bases", "ligature", "flags"],
)
def test_long_runs_of_changed_text_are_right(server, catalog, need, name, text):
    result = server.result(text, need(name).name)
    assert [token["id"] for token in result["tokens"]] == maker(catalog, name)(text, True)
    check_promises(text, result)
