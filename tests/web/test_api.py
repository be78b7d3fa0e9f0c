"""/tokenize and the guards around it, on a real server."""

import json
import re
import socket
import subprocess
from pathlib import Path
from tempfile import SpooledTemporaryFile

import pytest
from starlette.formparsers import MultiPartParser
from starlette.testclient import TestClient

from makers import maker
from promises import check_promises
from servers import Server, detail
from tokenprism.settings import Settings
from tokenprism.web.app import ROUTERS, create_app
from tokenprism.web.routes import GuardedRoute

DOCS = Path(__file__).parents[2] / "docs"


def test_the_answer_in_the_docs_is_the_real_one(server):
    request, answer = map(json.loads, re.findall(r"(?s)```json\n(.*?)```", (DOCS / "api.md").read_text("utf-8"))[:2])
    assert server.api.post("/tokenize", json=request).json() == answer
    assert [token["id"] for token in answer["results"][0]["tokens"]] == [18630, 57923]


def test_defaults_and_get_agree_with_post(server):
    posted = server.api.post("/tokenize", json={"text": "a\r\nb+c"}).json()
    assert [result["tokenizer"] for result in posted["results"]] == ["llama3", "cl100k_base", "mistral-v1"]
    assert server.api.get("/tokenize", params={"text": "a\r\nb+c"}).json() == posted
    query = "/tokenize?text=What&tokenizers=llama-3.1,gpt-4&bos=true&eos=1&detail=ids"
    assert server.api.get(query).json()["results"] == [
        {"tokenizer": "llama3.1", "count": 3, "lost": 0, "ids": [128000, 3923, 128001]},
        {"tokenizer": "cl100k_base", "count": 2, "lost": 0, "ids": [3923, 100257]},
    ]


def test_bos_and_eos_have_empty_spans(server):
    tokens = server.result("What", "llama3", bos=True, eos=True)["tokens"]
    assert [(t["kind"], t["start"], t["end"]) for t in tokens] == [("bos", 0, 0), ("text", 0, 4), ("eos", 4, 4)]
    assert server.result("", "mistral-v1", bos=True, detail="count") == {
        "tokenizer": "mistral-v1",
        "count": 1,
        "lost": 0,
    }


@pytest.mark.parametrize("level", ["tokens", "ids", "count"])
def test_every_result_says_how_much_text_was_lost(server, need, level):
    for name, text, lost in (("bert-base-uncased", "a ภาษาไทย b", 21), ("smollm2", "a\x04b", 1), ("t5", "A  ﬁ", 0)):
        assert server.result(text, need(name).name, detail=level)["lost"] == lost
    assert server.result(None, "smollm2", messages=[{"role": "user", "content": "\x04"}], detail=level)["lost"] == 1


def test_special_strings_are_tokens_or_text(server):
    assert server.ids("stop<|endoftext|>go", "cl100k_base") == [9684, 100257, 3427]
    assert len(server.ids("stop<|endoftext|>go", "cl100k_base", parse_special=False)) == 9


@pytest.mark.parametrize("name", ["llama3", "mistral-v1", "bert-base-uncased", "t5"])
def test_a_long_streamed_answer_is_right_before_and_after_an_edit(server, catalog, need, name):
    need(name)
    text = "".join(f"Line {i}: 100% café 馬關 {{%d}}\n" for i in range(9000))
    for version in (text, text.replace("Line 4000:", "Edited")):
        result = server.result(version, name)
        assert (
            [token["id"] for token in result["tokens"]]
            == maker(catalog, name)(version, True)
            == server.ids(version, name)
        )
        check_promises(version, result)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"text": "secret', 422, "not valid JSON"),
        (b"text=secret", 422, "not valid JSON"),
        (b"", 422, "not valid JSON"),
        (b'["secret"]', 422, "object"),
        (b'{"text": "secret \\ud800"}', 422, "lone surrogate"),
        (b'{"text": "secret \\udc00"}', 422, "lone surrogate"),
        (b'{"text": "secret \xff"}', 422, "not valid JSON"),
        (b'{"text": "secret", "tokenizer": "llama3"}', 422, "`tokenizer` is not a field"),
        (b'{"text": ["secret"]}', 422, "`text`"),
        (b'{"bos": true}', 422, "either `text` or `messages`"),
        (b'{"text": "secret", "tokenizers": ["lama3"]}', 404, "Did you mean llama3"),
        (b'{"text": "secret", "tokenizers": ["../../etc"]}', 404, "no tokenizer named"),
        (b'{"text": "secret", "tokenizers": []}', 422, "at least 1"),
        (json.dumps({"text": "secret", "tokenizers": ["llama3"] * 9}).encode(), 422, "at most 8"),
        (json.dumps({"text": "secret" + " " * 1_000_000}).encode(), 422, "unbroken run"),
        (json.dumps({"text": "secret" + "馬" * 3_333_332}).encode(), 413, "limit is 10 MB"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_input_gets_its_cause_and_no_echo(server, body, status, cause):
    message = detail(server.api.post("/tokenize", content=body), status)
    assert cause in message and "secret" not in message


def test_a_query_that_is_not_utf8_is_refused_not_replaced(server):
    assert "lone surrogate" in detail(server.api.get("/tokenize?text=%ED%A0%80"), 422)


def test_exactly_the_limit_is_taken_in_any_script(server):
    assert server.result("馬 " * 2_500_000, "llama3", detail="count")["count"] > 2_000_000


def test_a_huge_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"POST /tokenize HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000000\r\n\r\n")
        assert b" 413 " in client.recv(4096)


def test_overload_gets_503_and_clients_that_leave_free_their_room(server):
    head = b"POST /tokenize HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 24000000\r\n\r\n"
    body = {"text": "word " * 40_000, "detail": "count"}

    def is_turned_away():
        """It sends no body, so it takes none of the room that the others are filling."""
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(head.replace(b"24000000", b"200000"))
            return b" 503 " in client.recv(4096)

    with (
        socket.create_connection(("127.0.0.1", server.port)) as one,
        socket.create_connection(one.getpeername()) as two,
    ):
        for client in (one, two):
            client.sendall(head)
            assert b"100 Continue" in client.recv(4096)
        assert server.api.post("/tokenize", json=body).status_code == 200  # what is only declared takes no room
        for client in (one, two):
            client.sendall(b" " * 23_999_999)
        assert any(is_turned_away() for _ in range(5000))
        busy = server.api.post("/tokenize", json=body)
        assert "busy" in detail(busy, 503) and busy.headers["Retry-After"]
        assert server.ids("What", "llama3") == [3923]
    assert 200 in (server.api.post("/tokenize", json=body).status_code for _ in range(50))


def test_bare_curl_works(server):
    printed = subprocess.check_output(
        ["curl", "-s", f"{server.url}/tokenize", "-d", '{"text": "What", "detail": "ids"}']
    )
    assert json.loads(printed)["results"][0]["ids"] == [3923]


def test_the_text_is_in_no_log(server):
    server.api.get("/?text=zebra-crossing")
    server.api.get("/tokenize?text=zebra-crossing&tokenizers=nope")
    assert "zebra" not in server.log.read_text()


def test_only_local_host_names_are_answered(server):
    assert "--allowed-hosts" in detail(server.api.get("/tokenizers", headers={"Host": "evil.example"}), 403)
    assert server.api.get("/healthz", headers={"Host": "evil.example"}).status_code == 200
    assert server.api.get("/tokenizers", headers={"Host": "[::1]:8000"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
    ],
)
def test_other_sites_and_proxied_visitors_cannot_write(server, headers):
    for method, path in WRITES:
        assert detail(server.api.request(method, path, headers=headers), 403)
    chat = {"messages": [{"role": "user", "content": "a"}], "chat_templates": {"llama3": "a"}}
    for path in ("/tokenize", "/live/chat/comparison", "/live/chat/export?to=json"):
        assert detail(server.api.post(path, json=chat, headers=headers), 403)


WRITES = [
    ("DELETE", "/tokenizers/a"),
    *(("POST", f"/tokenizers{path}") for path in ("", "/check", "/train", "/llama3/extend", "/llama3/transformers")),
    *(("POST", f"/workshop/{path}") for path in ("bring", "check", "repair", "extend", "train", "delete")),
]


def test_every_route_that_is_not_known_to_read_declares_that_it_writes():
    routes = [route for router in ROUTERS for route in router.routes if "GET" not in route.methods]
    assert all(isinstance(route, GuardedRoute) for route in routes)
    reading = {route.path for route in routes if not route.writes and not route.path.startswith("/live/")}
    assert reading == {
        "/tokenize",
        "/detokenize",
        "/diff/tokenizers",
        "/diff/prompts",
        "/workshop/preview",
        "/report",
        "/files",
    }
    assert sum(route.writes for route in routes) == len(WRITES)


def test_an_upload_is_never_spooled_to_a_file(new_home, monkeypatch):
    monkeypatch.setattr(SpooledTemporaryFile, "rollover", lambda _: pytest.fail("it went to a file"))
    with TestClient(create_app(Settings(home=new_home())), "http://localhost") as client:
        assert "not a rank file" in detail(client.post("/tokenizers/check", files={"file": b"a\n" * 1_000_000}), 422)
        rows = b'{"text": "%b"}\n' % (b"a " * 1_000) * 600
        assert (
            client.post("/report", files={"file": ("a.jsonl", rows)}, data={"tokenizers": "llama3"}).json()["rows"]
            == 600
        )
    assert MultiPartParser.spool_max_size == 1024 * 1024


@pytest.mark.parametrize(("flag", "status"), [([], 403), (["--allow-writes"], 404)])
def test_other_host_names_turn_writes_off_unless_allowed(new_home, flag, status):
    with Server(new_home(), "--allowed-hosts", "127.0.0.1,tokens.example", *flag) as shared:
        assert shared.api.delete("/tokenizers/absent").status_code == status
        assert shared.api.get("/", headers={"Host": "tokens.example"}).status_code == 200


def test_another_address_is_not_local():
    assert Settings().is_local and not Settings(host="0.0.0.0").is_local


def test_the_settings_page_lists_every_setting():
    page = (DOCS / "settings.md").read_text("utf-8")
    for name, setting in Settings.model_fields.items():
        assert f"`--{name.replace('_', '-')}`" in page and setting.description in page


def test_the_catalogue_page_lists_every_tokenizer_with_its_licence(server):
    lines = (DOCS / "catalogue.md").read_text("utf-8").splitlines()
    for entry in server.api.get("/tokenizers").json()["tokenizers"]:
        assert entry["own"] or any(f"`{entry['name']}`" in line and entry["licence"] in line for line in lines)
