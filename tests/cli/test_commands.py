"""The commands, run as a user runs them."""

import csv
import json
import os
import pty
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from makers import maker
from servers import environment

ARGV = [sys.executable, "-m", "tokenprism"]
TEXT = "one\r\ntwo 馬關\rthree\n"
EXAMPLES = re.findall(
    r"(?m)^\$ (.+)\n((?:(?!\$ |```).*\n)*)", (Path(__file__).parents[2] / "docs/command.md").read_text("utf-8")
)


@pytest.fixture(scope="module")
def env(new_home):
    return environment(new_home(), COLUMNS="100", PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def run(env, tmp_path):
    def run(*arguments, given=b"", status=0):
        done = subprocess.run([*ARGV, *map(str, arguments)], input=given, env=env, cwd=tmp_path, capture_output=True)
        assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def ids(catalog):
    return lambda text, name="cl100k_base": maker(catalog, name)(text, True)


@pytest.mark.parametrize(("command", "printed"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_the_manuals_examples(env, tmp_path, command, printed):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/tide.txt").write_text("The tide is low.\n\nThe boats lie on the sand.\n")
    (tmp_path / "notes/port.txt").write_text("馬關\n", "utf-8")
    done = subprocess.run(command, shell=True, env=env, cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.decode().rstrip("\n") == printed.rstrip("\n")


def test_a_folder_is_counted_as_git_sees_it(run, ids, tmp_path):
    files = {
        ".git/HEAD": b"x",
        ".gitignore": b"*.log\r\nbuild/\r\n!\r\n",
        "src/.gitignore": b"!kept.log",
        "build/a": b"x",
    }
    files |= {"src/a.log": b"x", "src/kept.log": b"kept", "src/=b\x1b.txt": TEXT.encode("utf-16")}
    files |= {"src/picture": b"\x89PNG\0", "src/latin": b"ok " * 400_000 + b"\xe9"}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    answer = json.loads(run("count", "--json", "-t", "gpt-4", "-t", "llama3", "src", "src/kept.log").stdout)
    assert [file["path"] for file in answer["files"]] == ["src/=b\x1b.txt", "src/.gitignore", "src/kept.log"]
    assert answer["files"][0]["counts"] == {name: len(ids(TEXT, name)) for name in ("cl100k_base", "llama3")}
    reasons = {skipped["path"]: skipped["reason"] for skipped in answer["skipped"]}
    assert reasons["src/picture"] == "It is binary." and "E9 at offset 1,200,000" in reasons["src/latin"]
    table = run("count", "--price", "2", "--max", "5", ".", status=1)
    assert b"\x1b" not in table.stdout and b"build" not in table.stdout and b"over the limit of 5" in table.stderr
    rows = list(csv.reader(run("count", "--csv", "src").stdout.decode().splitlines()))
    assert sum(int(count) for _, count in rows[1:]) == answer["totals"]["cl100k_base"]


def test_line_ends_are_never_translated(run, ids):
    printed = run("encode", given=TEXT.encode("utf-8-sig")).stdout
    assert list(map(int, printed.split())) == ids(TEXT)
    assert (
        run("decode", given=printed).stdout == run("truncate", "--max", 99, given=TEXT.encode()).stdout == TEXT.encode()
    )
    parts = list(map(json.loads, run("split", "--max", 5, given=TEXT.encode()).stdout.splitlines()))
    assert "".join(part["text"] for part in parts) == TEXT and parts[-1]["end"] == len(TEXT.encode())


def test_encodings_loss_and_chats(run, need, ids):
    assert int(run("count", "--encoding", "latin-1", given=b"caf\xe9").stdout) == len(ids("café"))
    assert b"t5 loses 3 bytes" in run("count", "-t", need("t5").name, "--text", "a 馬").stderr
    request = json.dumps({"model": "x", "messages": [{"role": "user", "content": "Hi"}]}).encode()
    assert run("count", "--chat", "-t", "llama-3.1", given=request).stdout == b"36\n"


def on_a_terminal(env, *arguments):
    ours, theirs = pty.openpty()
    subprocess.run([*ARGV, *arguments], env=env | {"TERM": "xterm"}, stdout=theirs, check=True)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        return terminal.read(10_000)


def test_a_terminal_gets_colours_and_none_of_the_texts_control_characters(env):
    text = "a\x1b]0;title\x07b"
    coloured = on_a_terminal(env | {"NO_COLOR": ""}, "show", "--text", text)
    assert b"\x1b[" in coloured and b"\x1b]" not in coloured and b"\x07" not in coloured
    assert b"\x1b" not in on_a_terminal(env | {"NO_COLOR": "1"}, "show", "--text", text)
    assert b"\x1b" not in on_a_terminal(env, "truncate", "--max", "99", "--text", text)


def test_diff_says_by_its_status_whether_two_differ(run, tmp_path):
    assert json.loads(run("diff", "mistral-v1", "mistral-7b", "--json").stdout)["findings"] == []
    assert b"after each special token" in run("diff", "mistral-v1", "mistral-v1-legacy", status=1).stdout
    (tmp_path / "a.json").write_text('[{"role": "user", "content": "Hi"}]')
    (tmp_path / "b.json").write_text('{"messages": [{"role": "user", "content": "Ho"}]}')
    answer = json.loads(run("diff", "--chat", "-t", "tekken", "--json", "a.json", "b.json", status=1).stdout)
    assert answer["results"][0]["shared"] == len(["<s>", "[INST]"])


@pytest.mark.parametrize("words", [["count"], ["show"], ["diff", "a.json"]])
def test_a_requests_fields_that_are_not_counted_are_named(run, tmp_path, words):
    (tmp_path / "a.json").write_text('{"messages": [{"role": "user", "content": "Hi"}], "tool_choice": "required"}')
    assert b"not counted: tool_choice" in run(*words, "a.json", "--chat", "-t", "tekken").stderr


def test_report_writes_its_page_and_says_by_its_status_whether_rows_fit(run, tmp_path):
    (tmp_path / "a.csv").write_text("text;lang\nWhat is this?;en\nWhat;de\n")
    answer = json.loads(
        run("report", "-t", "llama3", "--json", "--group-by", "lang", "--html", "a.html", "a.csv").stdout
    )
    assert [group["tokens"] for group in answer["results"][0]["groups"]] == [4, 1]
    assert "<svg" in (tmp_path / "a.html").read_text("utf-8")
    assert b"1 row over the limit" in run("report", "-t", "llama3", "--limit", "3", "a.csv", status=1).stdout
    assert b"one of the inputs" in run("report", "--html", "a.csv", "a.csv", status=2).stderr


def test_the_workshop_from_a_script(run, tmp_path):
    (tmp_path / "tiny.tiktoken").write_text("YQ== 0\n")
    assert b"error: " in run("check", "tiny.tiktoken", "--pattern", "cl100k", status=1).stdout
    run("add", "tiny.tiktoken", "--pattern", "cl100k", "--repair")
    assert run("check", "tiny").stdout == b"" and run("encode", "-t", "tiny", "--text", "aa").stdout == b"0 0\n"
    assert run("remove", "tiny").stdout == b"" and b"\ntiny " not in run("list").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["count", "nothing.txt"], "nothing.txt can't be read"),
        (["count", "-t", "lama3"], "llama3"),
        (["count", "--encoding", "klingon"], "not one of the encodings"),
        (["split"], "Missing option '--max'"),
        (["decode", "--text", "a: [1, 2] b: [3, 4]"], "Name one with --choice"),
        (["remove", "llama3"], "in the catalogue"),
    ],
)
def test_an_error_is_one_line_and_the_status_2(run, arguments, cause):
    [line] = run(*arguments, status=2).stderr.decode().splitlines()
    assert cause in line


def test_a_closed_pipe_and_ctrl_c_end_quietly(env, tmp_path):
    (tmp_path / "long.txt").write_text("the tide is low " * 100_000)
    for end in (lambda process: process.stdout.close(), lambda process: process.send_signal(signal.SIGINT)):
        # A job that a shell starts in the background ignores Ctrl-C, and so would its children.
        heeds_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": heeds_ctrl_c}
        with subprocess.Popen([*ARGV, "encode", tmp_path / "long.txt"], env=env, **pipes) as process:
            process.stdout.read(1)
            end(process)
            assert process.stderr.read() == b"" and process.wait() in (130, 141)
