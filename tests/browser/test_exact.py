"""Text gets in character for character, and out again, in a real browser."""

import base64
import csv
import io
import json
import random
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from browsers import not_in_firefox
from makers import maker
from pages import BOX, copied, downloaded, expect_counts, expect_ids, from_export_menu, open_file, paste

TRICKY = ["a\r\nb\r\n", "a\rb", "\na\r\nb\nc\rd", "a\0b\r\n", "\ufeffa"]


@pytest.fixture
def llama3(catalog):
    return lambda text: maker(catalog, "llama3")(text, True)


@pytest.fixture
def page(visit):
    return visit(tokenizers="llama3", text="")


def drop(page, data):
    script = """bytes => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], 'my.txt'));
      const event = new DragEvent('drop', {dataTransfer, bubbles: true, cancelable: true});
      document.querySelector('textarea').dispatchEvent(event);
    }"""
    page.evaluate(script, list(data))


@pytest.mark.parametrize("way", ["paste", "open", "drop", "link"])
@pytest.mark.parametrize("text", TRICKY)
def test_text_arrives_exactly_and_stays_so_after_edits_and_a_reload(visit, llama3, way, text):
    page = visit(tokenizers="llama3", text=text if way == "link" else "")
    if way == "paste":
        if "\0" in text:
            not_in_firefox("its clipboard drops NUL")
        paste(page, text)
    elif way != "link":
        (open_file if way == "open" else drop)(page, text.encode("utf-16" if way == "drop" else "utf-8-sig"))
    expect_ids(page, llama3(text))
    page.focus(BOX)
    for key in ("Control+End", "z", "Control+Home", "y"):
        page.keyboard.press(key)
    expect_ids(page, llama3(f"y{text}z"))
    page.reload()
    expect_ids(page, llama3(f"y{text}z"))


def test_mixed_line_ends_survive_deleting_and_undoing(page, llama3):
    paste(page, "a\r\n\nb\rc")
    expect(page.get_by_label("Line ends")).to_have_value("mixed")
    for key in ("Control+Home", "End", "Delete"):
        page.keyboard.press(key)
    expect_ids(page, llama3("a\nb\rc"))
    page.keyboard.press("Control+Z")
    expect_ids(page, llama3("a\r\n\nb\rc"))


def test_dragged_lines_keep_their_ends_and_undo_restores_them(visit, llama3):
    not_in_firefox("Playwright can't drag there")
    text = "aaa\r\nbbb\nccc\rddd\n" + "e" * 30
    page = visit(tokenizers="llama3", text=text)
    box = page.locator(BOX).bounding_box()
    page.locator(BOX).evaluate("box => { box.focus(); box.setSelectionRange(0, 8); }")
    page.mouse.move(box["x"] + 22, box["y"] + 20)
    page.mouse.down()
    page.wait_for_timeout(200)
    page.mouse.move(box["x"] + 600, box["y"] + 100, steps=8)
    page.mouse.up()
    expect_ids(page, llama3(text[9:] + text[:9]))
    page.keyboard.press("Control+Z")
    expect_ids(page, llama3(text))


def test_line_ends_are_shown_typed_and_switched(page, llama3):
    paste(page, "a\r\nb")
    expect(page.get_by_label("Line ends")).to_have_value("crlf")
    page.keyboard.type("\nc")
    expect_ids(page, llama3("a\r\nb\r\nc"))
    page.get_by_label("Line ends").select_option("lf")
    expect_ids(page, llama3("a\nb\nc"))


def test_escapes(page, llama3):
    page.fill(BOX, "a\\n\u200b")
    expect_ids(page, llama3("a\\n\u200b"))
    page.get_by_label("Escapes").check()
    expect(page.locator(BOX)).to_have_value("a\\\\n\\u200b")
    page.fill(BOX, "a\\r\\n\\x00\\u{1F989}\\xE9\\xA6\\xAC \\xe9")
    expect_ids(page, llama3("a\r\n\0🦉馬 é"))
    page.fill(BOX, "\\ud800")
    expect(page.get_by_role("alert")).to_contain_text("lone surrogate")


def test_another_encoding_is_named_and_offered(page, llama3):
    page.fill(BOX, "What")
    open_file(page, "café".encode("cp1252"))
    expect(page.locator("#status")).to_contain_text("not valid UTF-8: the byte E9 at offset 3")
    expect(page.locator(BOX)).to_have_value("What")
    page.get_by_label("Read as").select_option("windows-1252")
    expect_ids(page, llama3("café"))
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(BOX)).to_have_value("What")
    open_file(page, "What".encode("utf-16-le"))
    expect(page.locator("#status")).to_contain_text("UTF-16 with no mark")
    open_file(page, b"a" * 10_000_001)
    expect(page.locator("#status")).to_contain_text("limit is 10 MB")


@pytest.mark.parametrize("text", ["a\r\nb\0 &c=+\n", "\ufeffone\r\ntwo 馬\n" * 4000], ids=["short", "long"])
def test_a_link_restores_the_text_and_every_setting(visit, text):
    page = visit(tokenizers=["mistral-v1", "llama3"], text="")
    open_file(page, text.encode("utf-8-sig"))
    for label in ("BOS/EOS", "Special tokens", "Whitespace", "Differences", "Escapes"):
        page.get_by_label(label).click()
    page.get_by_label("Token limit").fill("5")
    page.get_by_label("$ per million").fill("0.123456789")
    expect(page.locator(".figures").first).to_contain_text("$")
    link = copied(page, page.get_by_role("button", name="Copy link").click)
    assert ("#z=" in link) == (len(text) > 4000)
    other = visit(link)
    expect_counts(other, *page.locator("[data-count]").all_text_contents())
    assert copied(other, other.get_by_role("button", name="Copy link").click) == link


def test_too_long_for_a_link_offers_the_html_export(page):
    open_file(page, base64.encodebytes(random.Random(1).randbytes(1_100_000)))
    expect(page.locator("#status")).to_contain_text("bytes")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Download HTML")).to_be_focused()


TEXT = "=SUM(1) 馬 'q' \"$HOME\" `x` \\ <b>\r\nJSON\n007\u202e"


@pytest.mark.parametrize(
    ("label", "program"), [("Copy as curl", ["sh"]), ("Copy as Python", [sys.executable, "-X", "utf8"])]
)
def test_a_copied_request_runs(visit, llama3, label, program):
    page = visit(tokenizers="llama3", text=TEXT)
    code = copied(page, lambda: from_export_menu(page, label))
    printed = subprocess.run(program, input=code.encode(), capture_output=True, check=True).stdout.decode()
    assert [token["id"] for token in json.loads(printed)["results"][0]["tokens"]] == llama3(TEXT)


def test_exports(visit, llama3, tmp_path):
    page, ids = visit(tokenizers="llama3", text=TEXT), llama3(TEXT)
    assert json.loads(copied(page, page.get_by_role("button", name="Copy IDs").click)) == ids
    assert [token["id"] for token in json.loads(downloaded(page, "Download JSON"))["results"][0]["tokens"]] == ids
    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Download CSV").decode("utf-8-sig"), newline="")))
    assert [int(row["id"]) for row in rows] == ids and b"".join(
        bytes.fromhex(row["hex"][2:]) for row in rows
    ) == TEXT.encode()
    assert rows[0]["text"] == "'=" and "'007" in [row["text"] for row in rows]
    (tmp_path / "tokens.html").write_bytes(downloaded(page, "Download HTML"))
    saved = visit((tmp_path / "tokens.html").as_uri(), options={"offline": True})
    expect_ids(saved, ids)
    expect(saved.locator("[data-id]").first).to_have_css("background-color", "rgb(205, 228, 251)")


def test_a_long_html_export_unpacks_its_last_rows_on_the_way_down(visit, llama3, tmp_path):
    text = "".join(f"This is line {number} of a text that goes on and on.\n" for number in range(2_500)) + "Farewell"
    open_file(page := visit(tokenizers="llama3"), text.encode())
    expect_counts(page, len(ids := llama3(text)))
    (file := tmp_path / "long.html").write_bytes(downloaded(page, "Download HTML"))
    saved = visit(file.as_uri())
    assert 0 < saved.locator("[data-id]").count() < len(ids)
    while saved.locator("[data-packed]").count():
        saved.evaluate(
            "document.querySelector('[data-packed]')?.scrollIntoView() ?? new Promise(requestAnimationFrame)"
        )
    assert saved.eval_on_selector_all("[data-id]", "all => all.map(token => +token.dataset.id)") == ids


def test_printing_shows_the_tokens_and_no_controls(visit):
    not_in_firefox("Playwright can't ask for print styles there")
    page = visit(text="a line\n" * 60, tokenizers="llama3")
    page.emulate_media(media="print")
    expect(page.locator("button:visible, textarea:visible, input:visible")).to_have_count(0)
    assert page.locator("#scroller").evaluate("rows => rows.scrollHeight === rows.clientHeight")
    assert len(page.pdf(print_background=True)) < 500_000


@pytest.mark.parametrize(("name", "path"), [("cl100k_base", "/"), ("mistral-v1", "/"), ("cl100k_base", "/decode")])
def test_copying_tokens_gives_the_text_without_marks(visit, catalog, name, path):
    text = "a 馬\u200b\tb\r\n\nc"
    page = visit(path, tokenizers=name, text=text if path == "/" else str(maker(catalog, name)(text, True)), ids="on")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.k1'))")
    assert copied(page, lambda: page.keyboard.press("Control+C")) == text
