"""The store and the sandbox: what is kept stays whole, and what runs away is stopped."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from servers import Server, detail
from tokenprism.catalog import store as store_module
from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.manifest import read_manifest
from tokenprism.catalog.store import Store
from tokenprism.core.encoding import encode
from tokenprism.errors import NotFoundError, StorageError
from tokenprism.settings import Settings
from tokenprism.workshop.upload import Upload
from tokenprism.workshop.workshop import Workshop
from vocabularies import BYTES, CORPUS, bring, fresh_name, made, rank_file, tiny_json

STORED_V1 = Path(__file__).parents[1] / "stored" / "version-1"
SLOW = {"type": "Split", "pattern": {"Regex": "(?:a|aa){1,22}b|a"}, "behavior": "Isolated", "invert": False}


@pytest.fixture(scope="module")
def strict(new_home):
    """With little memory but much time, so that no test races the deadline on a busy machine."""
    with Server(new_home(), "--sandbox-seconds", "60", "--sandbox-megabytes", "400") as server:
        yield server


def tokenize(server, name, text="ab", **fields):
    return server.api.post("/tokenize", json={"text": text, "tokenizers": [name], **fields})


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("llama3", 409),
        ("LLAMA3", 409),
        ("gpt-4o", 409),
        *((bad, 422) for bad in ("../up", "a b", ".a", "train", "é", "a" * 65, "a\n")),
    ],
)
def test_names(server, name, status):
    assert detail(bring(server, tiny_json(), name=name), status)


def test_of_many_racing_for_a_name_one_wins(server):
    name = fresh_name()
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: bring(server, tiny_json(), name=name).status_code, range(4))
    assert sorted(statuses) == [201, 409, 409, 409]


def test_only_your_own_can_be_deleted_or_downloaded(server):
    assert detail(server.api.delete("/tokenizers/llama3"), 403) and detail(
        server.api.get("/tokenizers/llama3/file"), 403
    )


def test_a_file_past_the_limit(server):
    assert "64 MB" in detail(bring(server, b"a" * 64_000_001), 413)


def test_servers_that_share_a_home_see_each_others_changes(new_home):
    with Server(home := new_home()) as one, Server(home) as two:
        made(bring(one, rank_file(BYTES), name="shared", pattern="gpt2"))
        assert two.ids("ab", "shared") == [97, 98]
        assert one.api.delete("/tokenizers/shared").status_code == 204
        assert tokenize(two, "shared").status_code == 404
        made(bring(one, rank_file(BYTES | {b"ab": 256}), name="shared", pattern="gpt2"))
        assert two.ids("ab", "shared") == [256]


def test_a_name_that_is_swapped_while_requests_run_never_answers_for_the_other(new_home):
    ours, other = tiny_json(), tiny_json(model={"vocab": {"b": 0, "a": 1, "ab": 2}})
    with Server(new_home()) as server, ThreadPoolExecutor(4) as pool:
        made(bring(server, ours, name="swap"))
        server.ids("a", "swap")
        slow = [pool.submit(tokenize, server, "swap", "ab" * 200_000, detail="count") for _ in range(4)]
        for data in (other, ours):
            server.api.delete("/tokenizers/swap")
            made(bring(server, data, name="swap"))
            assert {answer.result().status_code for answer in slow} <= {200, 404}
        assert {ids[0] for ids in pool.map(lambda _: server.ids("a", "swap"), range(100))} == {0}


def test_a_sandbox_process_loads_the_tokenizer_that_was_asked_for_or_none(new_home):
    catalog = Catalog(Settings(home=new_home()))
    workshop = Workshop(catalog)
    workshop.add(Upload([("a", tiny_json())]), "swap")
    first = catalog.load("swap")
    catalog.store.delete("swap")
    workshop.add(Upload([("a", tiny_json(model={"vocab": {"b": 0, "a": 1, "ab": 2}}))]), "swap")
    catalog.runner.close()  # so that the next call is to a process that has to load it
    with pytest.raises(NotFoundError, match="deleted or replaced"):
        first.run(encode, "a", True)
    catalog.runner.close()


def test_a_version_2_store_opens(new_home):
    shutil.copytree(STORED_V1.with_name("version-2"), (home := new_home()) / "tokenizers" / "kept")
    with Server(home) as server:
        assert server.ids("ab <x> a zz", "me/kept@v2", bos=True) == [4, 0, 2, 4, 0, 3, 5]


def test_a_version_1_store_opens_and_one_damaged_entry_stops_no_other(new_home):
    folder = new_home() / "tokenizers"
    for name in ("kept", "torn", "changed", "newer"):
        shutil.copytree(STORED_V1, folder / name)
    (folder / "torn" / "manifest.toml").write_text("version = ")
    (folder / "changed" / "vocabulary.tiktoken").write_text("YQ== 5\n")
    (folder / "newer" / "manifest.toml").write_text("version = 99")
    with Server(folder.parent) as server:
        assert server.ids("ab<x>zz", "kept", eos=True) == [2, 3, 4, 3]
        assert server.result(None, "kept", messages=[{"role": "user", "content": "ab"}])["text"] == "ab<x>"
        assert "can't be opened" in detail(tokenize(server, "torn"), 422)
        assert "has changed" in detail(tokenize(server, "changed"), 422)
        assert "version 99" in detail(tokenize(server, "newer"), 422)
        assert server.api.get("/workshop").status_code == 200
        assert server.api.delete("/tokenizers/torn").status_code == 204


@pytest.mark.parametrize("ending", ["full disk", "kill"])
def test_a_write_that_stops_half_way_leaves_nothing(tmp_path, monkeypatch, ending):
    def stop(path, data):
        path.write_bytes(data[:3])
        if path.name == "manifest.toml":
            if ending == "kill":
                os._exit(0)
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(store_module, "write_durably", stop)
    store, manifest = Store(tmp_path), read_manifest(STORED_V1 / "manifest.toml")
    if ending == "full disk":
        with pytest.raises(StorageError, match="No space left"):
            store.save(manifest, {"vocabulary.tiktoken": b"YQ== 0\n"})
    elif child := os.fork():
        os.waitpid(child, 0)
        assert list(tmp_path.rglob("manifest.toml"))
    else:
        store.save(manifest, {"vocabulary.tiktoken": b"YQ== 0\n"})
    assert store.names() == []


@pytest.mark.parametrize(
    ("data", "fields", "cause"),
    [
        (rank_file(BYTES), {"pattern": "gpt2", "special": '{"": 300}'}, "empty"),
        (rank_file(BYTES), {"pattern": "(("}, "pattern"),
        (rank_file({b"a": 10**12}), {"pattern": "gpt2"}, "largest allowed"),
        (tiny_json(model={"vocab": {"a": 0, "b": 1, "ab": 4_000_000_000}}), {}, "largest allowed"),
        (tiny_json(normalizer={"type": "Precompiled", "precompiled_charsmap": "AAAA"}), {}, "can't be loaded"),
        (tiny_json(normalizer={"type": "Precompiled", "precompiled_charsmap": "BAAAAP////8="}), {}, "library can't"),
    ],
    ids=["empty special", "bad pattern", "huge rank", "huge ID", "short charsmap", "wild charsmap"],
)
def test_what_hangs_or_panics_a_library_is_refused(strict, data, fields, cause):
    assert cause in detail(bring(strict, data, **fields), 422)


def test_a_pattern_that_matches_the_empty_string(strict):
    assert "empty string" in detail(tokenize(strict, made(bring(strict, rank_file(BYTES), pattern="a*"))), 422)


def test_a_slow_pattern_is_stopped_while_others_are_answered(server):
    slow, quick = made(bring(server, tiny_json(pre_tokenizer=SLOW))), made(bring(server, tiny_json()))
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(tokenize, server, slow, ("a" * 26 + " ") * 5000)
        assert server.ids("What", "llama3") == [3923] and server.ids("ab", quick) == [2]
        assert not stuck.done()
        assert "stopped after" in detail(stuck.result(), 422)
    assert server.ids("ab", slow) == [2]


def with_template(server, template):
    chat = {"messages": [{"role": "user", "content": "Hi"}], "chat_templates": {"llama3": template}}
    return tokenize(server, "llama3", None, **chat)


def test_a_template_that_never_ends_is_stopped(new_home):
    template = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    with Server(new_home(), "--sandbox-seconds", "2") as server:
        assert "stopped after 2 seconds" in detail(with_template(server, template), 422)


def test_a_template_that_fills_memory_is_stopped(strict):
    template = "{% set s = namespace(a='a') %}{% for _ in range(60) %}{% set s.a = s.a ~ s.a %}{% endfor %}"
    assert "memory" in detail(with_template(strict, template), 422)


def sandboxes(server):
    found = set()
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.NoSuchProcess):  # it has ended since it was listed
            if "spawn_main" in " ".join(child.cmdline()):
                found.add(child)
    return found


def test_the_sandbox_stays_warm_and_is_replaced_when_killed(strict):
    name = made(bring(strict, tiny_json()))
    strict.ids("ab", name)
    before = sandboxes(strict)
    assert [strict.ids("ab" * n, name) for n in (1, 2)] == [[2], [2, 2]] and sandboxes(strict) == before
    for child in before:
        child.kill()
    while any(child.status() != "zombie" or child.num_threads() > 1 for child in before):
        time.sleep(0.01)
    assert strict.ids("abab", name) == [2, 2]


def test_leaving_cancels_training(new_home):
    body = json.dumps({"name": "left", "text": CORPUS * 700, "vocab_size": 5000})
    with Server(new_home()) as server:
        with pytest.raises(httpx.ReadTimeout):
            server.api.post("/tokenizers/train", content=body, timeout=httpx.Timeout(60, read=1.5))
        while sandboxes(server):  # one that finished would stay, warm
            assert not (server.home / "tokenizers").exists()
            time.sleep(0.05)
        assert tokenize(server, "left").status_code == 404


def test_a_killed_worker_is_replaced(new_home):
    with Server(new_home(), "--workers", "2") as server:
        made(bring(server, tiny_json(), name="everywhere"))
        victim = sandboxes(server).pop()  # here, the supervisor's children are the web workers
        victim.kill()
        while len(sandboxes(server) - {victim}) < 2:
            time.sleep(0.1)
        for _ in range(8):
            answer = httpx.get(f"{server.url}/tokenize?text=ab&tokenizers=everywhere&detail=ids", timeout=60)
            assert answer.json()["results"][0]["ids"] == [2]
