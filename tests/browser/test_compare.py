"""Aligned rows, differences, the inspector and long texts, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from makers import maker
from pages import BOX, expect_counts, expect_in_view, in_view, open_file, saved, token
from servers import Server

LINES = 30_000
LONG = "".join(
    f"the cat sat on the {'馬' if i in (20, 25_000) else 'big'} red mat all day\n" for i in range(1, LINES + 1)
)
NUMBERS = ".k0 > div"


@pytest.fixture
def long_page(visit, catalog):
    page = visit(tokenizers=["llama3", "cl100k_base"])
    open_file(page, LONG.encode())
    expect_counts(page, *(len(maker(catalog, name)(LONG, True)) for name in ("llama3", "cl100k_base")))
    return page


def test_rows_line_up_with_their_counts(visit):
    page = visit(text="What\n\n\nПривет, мир! " * 2 + "Привет " * 12, tokenizers=["cl100k_base", "mistral-v1"])
    tops = [[cell.bounding_box()["y"] for cell in page.locator(f".k{k} > div").all()] for k in range(3)]
    assert tops[0] == tops[1] == tops[2] and len(set(tops[0])) == 7
    assert page.locator(".k1 > div > small").all_text_contents()[:3] == ["2", "0", "0"]
    expect_counts(page, *(sum(map(int, page.locator(f".k{k} > div > small").all_text_contents())) for k in (1, 2)))


def test_hovering_lights_the_same_bytes_with_no_request(visit):
    page, asked = visit(text="of 馬關", tokenizers=["llama3", "cl100k_base"]), []
    page.wait_for_load_state("networkidle")
    page.on("request", lambda request: asked.append(request.url))
    token(page, 122498).hover()
    assert page.locator(".lit").evaluate_all("all => all.map(one => one.dataset.id)") == ["122498", "18630", "57923"]
    assert not asked


def test_the_inspector(visit):
    page = visit(text="of 馬關", tokenizers=["cl100k_base", "llama3"])
    page.locator('.k1 [tabindex="0"]').focus()
    page.keyboard.press("Enter")
    inspector = page.locator("#inspector")
    expect(inspector).to_contain_text("U+006F LATIN SMALL LETTER O")
    expect(inspector).to_contain_text("taken whole")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(inspector.locator("h2")).to_have_text("Token 57923 in cl100k_base")
    for fact in ("bytes 4–6", "U+99AC", "bytes 2–3 of its 3", "18630", "122498", "File's spelling", "rank 57923"):
        expect(inspector).to_contain_text(fact)
    page.keyboard.press("Shift+ArrowRight")
    expect(inspector.locator("h2")).to_have_text("Token 122498 in Llama 3")
    page.get_by_role("button", name="Select in the text").click()
    assert page.locator(BOX).evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)") == " 馬"


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("mistral-v1", "🦉", "fallback byte"),
        ("mistral-v1", "tokenization", "score"),
        ("t5", "tokenization", "The best cut without this token"),
        ("bert-base-uncased", "teacup", "longest"),
        ("t5", "{", "can't spell"),
        ("llama3", "<|eot_id|>", "special or added token"),
    ],
)
def test_each_model_explains_itself(visit, need, name, text, says):
    need(name)
    page = visit(text=text, tokenizers=name)
    page.locator("[data-id]").last.click()
    expect(page.locator("#inspector")).to_contain_text(says)


def test_one_can_scroll_through_a_long_text(long_page):
    page = long_page
    page.locator("#scroller").hover()
    seen = set()
    for _ in range(25):
        seen.update(map(int, in_view(page, NUMBERS)))
        page.mouse.wheel(0, 200)
        page.wait_for_timeout(120)
    assert len(seen) > 100 and seen == set(range(1, max(seen) + 1))
    page.evaluate("document.querySelector('#scroller').scrollTop = 1e9")
    expect_in_view(page, NUMBERS, str(LINES))
    page.evaluate("document.querySelector('#scroller').scrollTop = 0")
    expect_in_view(page, NUMBERS, "1")
    assert page.locator("[data-id]").count() < 10_000


def test_jumping_to_a_line_a_token_and_the_caret(long_page):
    page = long_page
    page.fill("#goto", "12345")
    page.keyboard.press("Enter")
    expect_in_view(page, NUMBERS, "12345")
    page.select_option("#unit", "0")
    page.fill("#goto", str(11 * 20_000 + 1))
    page.click("#go")
    expect_in_view(page, NUMBERS, "20001")
    page.focus(BOX)
    page.keyboard.press("Control+Home")
    expect_in_view(page, NUMBERS, "1")
    page.keyboard.press("Control+End")
    page.keyboard.type("zebra")
    expect_in_view(page, ".k1 p", "zebra")


def test_the_keyboard_reaches_both_ends(long_page):
    page = long_page
    page.locator('.k1 [tabindex="0"]').focus()
    page.keyboard.press("End")
    expect(page.locator(f'.k1 [data-e="{len(LONG.encode())}"]')).to_be_focused()
    page.keyboard.press("Home")
    expect(page.locator('.k1 [data-s="0"]')).to_be_focused()


def test_differences_are_counted_and_stepped_through(long_page):
    page = long_page
    page.get_by_label("Differences").check()
    expect(page.locator("#places")).to_contain_text("2 differences")
    for button, line in (("Next", "20"), ("Next", "25000"), ("Next", "20"), ("Previous", "25000")):
        page.get_by_role("button", name=button).click()
        expect_in_view(page, NUMBERS, line)
    expect(page.locator("#places")).to_contain_text("2 of 2")
    expect(page.locator(".k2 [data-id]:not(.same)")).to_have_count(2)


def test_a_budget(long_page):
    page = long_page
    page.get_by_label("Token limit").fill("110003")
    page.get_by_label("$ per million").fill("2.5")
    expect(page.locator(".figures").first).to_contain_text("$0.82")
    page.get_by_role("button", name="cut in line 10,001").first.click()
    expect_in_view(page, ".k1 .limit", "limit of 110,003")
    expect(page.locator(".k1 .over").first).to_have_text("on")


def test_edits_to_a_long_text_give_the_whole_texts_tokens_even_after_a_restart(visit, catalog, new_home):
    text = "a🦉🦉 b\r\n" * 9000
    with Server(new_home()) as server:
        page = visit(on=server, tokenizers="llama3")
        open_file(page, text.encode())
        for turn, keys in enumerate([["🦊"], ["Backspace"], ["Delete", "x"], ["Enter"], ["🦉"], ["Control+A", "z"]]):
            expect_counts(page, len(maker(catalog, "llama3")(text, True)))
            if turn == 3:
                server.stop()
                server.start()
            page.locator(BOX).evaluate("(box, at) => box.setSelectionRange(at, at)", 8 * (8000 - 1000 * turn) + 3)
            page.focus(BOX)
            for key in keys:
                (page.keyboard.press if key.isascii() else page.keyboard.insert_text)(key)
            text = page.input_value(BOX).replace("\n", "\r\n")
        expect_counts(page, 1)


def test_a_long_line_with_no_space(visit, catalog):
    text, page = "abc馬" * 66_667, visit(tokenizers="llama3")
    open_file(page, text.encode())
    expect_counts(page, len(maker(catalog, "llama3")(text, True)))
    page.evaluate("document.querySelector('#scroller').scrollTop = 1e9")
    expect(page.locator(f'[data-e="{len(text.encode())}"]')).to_be_in_viewport()
    assert page.locator("[data-id]").count() < 10_000


def test_a_limit_shows_every_cut_and_exports_the_parts(visit):
    page = visit(text="one two\n\nthree four\n\nfive", tokenizers="llama3", limit=3)
    page.get_by_label("Every cut").check()
    expect(page.locator("#rows .limit")).to_have_text(["part 2", "part 3"])
    file = saved(page, page.get_by_role("button", name="Download the parts").click)
    parts = map(json.loads, file.splitlines())
    assert [part["text"] for part in parts] == ["one two\n\n", "three four\n\n", "five"]
