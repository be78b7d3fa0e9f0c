"""Ways in which the Text page could lose work or mislead."""

import json

import pytest
from playwright.sync_api import expect

from pages import BOX, copied, downloaded, expect_counts, expect_ids, open_file, token, until

SIX = ["cl100k_base", "llama3", "llama4", "mistral-v1", "mistral-v3", "tekken"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_a_text_too_long_for_storage_outlives_a_visit_to_another_page(visit):
    page = visit(tokenizers="")
    line = "é" + "the tide is low " * 40 + "\n"
    open_file(page, line.encode() * 8_800)
    until(page, "sessionStorage.getItem('draft /')?.includes('packed')")
    page.get_by_role("link", name="Vocabulary").click()
    page.get_by_role("link", name="Text", exact=True).click()
    page.wait_for_url("**/")
    until(page, f"document.querySelector('{BOX}').value === {json.dumps(line)}.repeat(8800)")


def test_a_link_stays_through_a_visit_and_what_it_replaced_can_be_had_back(visit, server):
    page = visit()
    page.fill(BOX, "older")
    page.goto(f"{server.url}/?text=linked")
    expect(page.locator("#status")).to_contain_text("took the place")
    page.get_by_role("link", name="Vocabulary").click()
    page.get_by_role("link", name="Text", exact=True).click()
    expect(page.locator(BOX)).to_have_value("linked")
    press(page, "Undo")
    expect(page.locator(BOX)).to_have_value("older")


def test_an_example_comes_back_after_an_edit_which_ends_its_claim(visit):
    page = visit()
    for _ in range(2):
        page.get_by_text("Examples", exact=True).click()
        page.get_by_role("link", name="BOS twice").click()
        expect(page.locator(BOX)).to_have_value("<|begin_of_text|>Hi")
        page.wait_for_load_state("networkidle")
        page.fill(BOX, "edited")
        expect(page.locator(".notice.example")).to_have_count(0)


def test_edits_come_back_after_undoing_a_file_and_after_escapes(visit):
    page = visit(text="before")
    open_file(page, b"file")
    expect(page.locator(BOX)).to_have_value("file")
    page.locator(BOX).press("End")
    page.keyboard.type("\\edit")
    press(page, "Undo")
    expect(page.locator(BOX)).to_have_value("before")
    press(page, "Redo")
    page.locator(BOX).press("End")
    page.keyboard.type("!")
    page.get_by_label("Escapes").check()
    page.locator(BOX).press("Control+Z")
    expect(page.locator(BOX)).to_have_value("file\\\\edit")


def test_a_line_that_is_cut_and_pasted_keeps_its_end(visit, server):
    page = visit(text="one\r\ntwo\r\nthree\r\n", tokenizers="llama3")
    for key in ("Control+Home", "Shift+ArrowDown", "Control+X", "ArrowDown", "Control+V"):
        page.locator(BOX).press(key)
    expect_ids(page, server.ids("two\r\none\r\nthree\r\n", "llama3"))


def test_six_quick_presses_go_six_differences_on(visit):
    page = visit(text="1234567\n" * 300, tokenizers=["llama3", "tekken"], differences="on")
    page.evaluate("for (let i = 0; i < 6; i++) document.querySelector('#next').click()")
    expect(page.locator("#places b")).to_contain_text("6 of")
    page.get_by_label("Number to go to").fill("200")
    press(page, "Go")
    expect(page.locator("#places b")).not_to_contain_text(" of ")
    expect_counts(page, 1200, 2400)


def test_exports_name_what_they_leave_out_and_stand_alone(visit):
    page = visit(text="Hi there.", tokenizers=["llama3", "nothing-such"], limit=1)
    for label in ("Download JSON", "Download CSV"):
        page.evaluate("document.querySelector('#toast').textContent = ''")
        downloaded(page, label)
        expect(page.locator("#toast")).to_contain_text("leaves out nothing-such, which failed")
    html = downloaded(page, "Download HTML").decode()
    assert "<button" not in html and "a special token" in html and "BOS and EOS are not added" in html
    assert copied(page, page.get_by_role("button", name="Copy link").click).endswith("there%2E")


@pytest.mark.parametrize("size", [(1400, 900), (390, 760)])
def test_the_inspector_does_not_cover_its_token(visit, size):
    page = visit(tokenizers=SIX, options={"viewport": {"width": size[0], "height": size[1]}})
    chosen = page.locator(".k6 [data-id]").last
    chosen.click()
    expect(page.locator("#inspector .why h3").first).to_be_in_viewport()
    on_top = "e => { const b = e.getClientRects()[0]; return e.contains(document.elementFromPoint(b.x + 2, b.y + 5)); }"
    until(page, on_top, chosen.element_handle())


def test_the_page_follows_the_focus(visit):
    page = visit(text="a\n" * 40, options={"viewport": {"width": 1366, "height": 650}})
    page.locator(".k1 [data-id]").first.focus()
    for _ in range(30):
        page.keyboard.press("ArrowDown")
    expect(page.locator(":focus")).to_be_in_viewport()


def test_two_names_of_one_tokenizer_are_one_column(visit):
    page = visit(text="Hi", tokenizers=["gpt-4", "cl100k_base"])
    expect_counts(page, 1)
    expect(page.locator(".chip")).to_have_count(1)
    expect(token(page, 13347)).to_be_visible()


def test_a_draft_is_counted_however_late_htmx_starts(visit):
    page = visit(tokenizers="llama3")
    page.fill(BOX, "What")
    expect_counts(page, 1)
    page.add_init_script("{ const later = setTimeout; setTimeout = (act, ms = 500) => later(act, ms); }")
    page.reload()
    expect_counts(page, 1)
