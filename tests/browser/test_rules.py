"""The same on every page: nothing typed is lost, nothing false is shown, and every press counts once.

The fourth rule, that what was read is shown, is in test_reading.py.
"""

import json
import signal
from contextlib import contextmanager
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from browsers import not_in_firefox
from pages import BOX, copied, expect_counts, open_file, until
from servers import Server


class Page(NamedTuple):
    links: list[str]  # that lead to it
    field: str
    typed: str
    result: str
    button: str = ""  # where typing alone starts nothing


PAGES = {
    "/": Page(["Text"], BOX, "mine", "#comparison .sheet"),
    "/chat": Page(["Chat"], "#messages textarea", "mine", "#comparison .sheet"),
    "/decode": Page(["Decode"], BOX, "9906 11", "#comparison .sheet"),
    "/files": Page(["Files"], "[name=limit]", "77", "#result"),
    "/vocabulary": Page(["Vocabulary"], "[name=q]", "mine", "#found"),
    "/diff": Page(["Diff"], "[name=text]", "mine", "#result", "Compare"),
    "/prompts": Page(["Diff", "Two texts"], "[name=a]", "mine", "#result"),
    "/workshop": Page(["Workshop"], BOX, "mine", "#comparison .sheet"),
}
QUERIES = {
    "/": {"text": "from a link"},
    "/chat": {"text": json.dumps({"messages": [{"role": "user", "content": "from a link"}]})},
    "/decode": {"text": "9906"},
    "/diff": {"a": "mistral-v1", "b": "mistral-v2"},
    "/workshop": {"text": "from a link"},
}
IS_DIMMED = "selector => getComputedStyle(document.querySelector(selector)).opacity < 0.5"
IS_CURRENT = "selector => !document.querySelector('[aria-busy]') && document.querySelector(selector)"


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def opened(visit, server, path):
    page = visit(path, on=server, **{"tokenizers": "cl100k_base"} | QUERIES.get(path, {}))
    page.wait_for_load_state("networkidle")
    until(page, IS_CURRENT, PAGES[path].result)
    return page


def type_in(page, path):
    page.locator(PAGES[path].field).first.fill(PAGES[path].typed)
    page.locator(PAGES[path].field).first.blur()
    if PAGES[path].button:
        page.get_by_role("button", name=PAGES[path].button, exact=True).click()


def double_click(page, element):
    """Whatever takes the element's place gets the second click."""
    not_in_firefox("Playwright's double click is two single ones there")
    element.hover()
    for click_count in (1, 2):
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        until(page, "!document.querySelector('#comparison[aria-busy]')")


@pytest.mark.parametrize("path", PAGES)
def test_a_result_that_lags_says_so_and_what_was_typed_outlives_a_visit(visit, server, path):
    page, here = opened(visit, server, path), PAGES[path]
    with frozen(server):
        type_in(page, path)
        until(page, IS_DIMMED, here.result)
    until(page, IS_CURRENT, here.result)
    for link in ("Decode" if path == "/" else "Text", *here.links):
        with page.expect_navigation():
            page.get_by_role("link", name=link, exact=True).click()
    expect(page.locator(here.field).first).to_have_value(here.typed)


def test_what_was_typed_outlives_an_error_page(visit, new_home):
    with Server(new_home()) as server:
        pages = {path: opened(visit, server, path) for path in PAGES}
        server.stop()
        for path, page in pages.items():
            type_in(page, path)
            with pytest.raises(Exception, match="CONNECTION_REFUSED"):
                page.reload()
        server.start()
        for path, page in pages.items():
            page.reload()
            expect(page.locator(PAGES[path].field).first, path).to_have_value(PAGES[path].typed)


def test_a_half_typed_request_outlives_a_reload_and_one_that_was_read_does_not(visit):
    page = visit("/chat")
    page.fill("#paste", '[{"role": "user", "content": "half')
    page.reload()
    page.locator("#paste").press("Control+End")
    page.keyboard.type('"}]')
    expect(page.locator("#messages textarea").first).to_have_value("half")
    page.reload()
    expect(page.locator("#messages textarea").first).to_have_value("half")
    expect(page.locator("#paste")).to_have_value("")


def test_leaving_during_training_asks_first(visit, server):
    not_in_firefox("Playwright isn't shown that question there")
    page = opened(visit, server, "/workshop")
    page.get_by_role("tab", name="Train").click()
    page.get_by_label("Text to train").fill("low tide")
    page.route("**/workshop/train", lambda _: None)  # so that it is never answered
    page.get_by_role("button", name="Train", exact=True).click()
    with page.expect_event("dialog") as question:
        page.close(run_before_unload=True)
    assert question.value.type == "beforeunload"
    question.value.dismiss()


def test_the_bias_outlives_another_search(visit):
    page = visit("/vocabulary", q="yes")
    page.fill("#bias", "5")
    page.get_by_label("Search").fill("57923")
    expect(page.locator(".listing td").first).to_have_text("57923")
    assert json.loads(copied(page, page.get_by_role("button", name="logit_bias").click)) == {"57923": 5}


def test_a_verdict_on_ones_own_text_goes_when_that_is_edited(visit):
    page = visit("/diff", a="mistral-v1", b="mistral-v1-legacy", text="tide")
    expect(page.locator("#result")).to_contain_text("Your text gets the same IDs")
    page.fill("[name=text]", "<s>tide")
    expect(page.locator("#result")).not_to_contain_text("Your text")


@pytest.mark.parametrize("path", ["/", "/chat", "/files", "/prompts", "/workshop"])
def test_a_double_click_on_a_chip_removes_one_tokenizer(visit, path):
    page = visit(path, tokenizers=["llama3", "llama4", "mistral-v1"])
    double_click(page, page.get_by_label("Remove Llama 3"))
    page.wait_for_load_state("networkidle")
    expect(page.locator(".chip")).to_have_text(["Llama 4 ×", "Mistral 7B ×"])


def test_a_double_click_on_undo_goes_one_step_back(visit):
    page = visit("/decode", text="9906")
    for ids in ("9906 11", "9906 11 1917"):
        open_file(page, ids.encode())
        expect(page.locator(BOX)).to_have_value(ids)
    double_click(page, page.get_by_role("button", name="Undo"))
    expect_counts(page, 2)


def test_a_click_that_starts_a_count_by_leaving_a_field_still_lands(visit, server):
    page = visit("/files", tokenizers="llama3")
    page.set_viewport_size({"width": 390, "height": 800})
    with frozen(server):
        page.fill("[name=group_by]", "file")
        page.get_by_label("Each file is one text").click(delay=100)
        expect(page.get_by_label("Each file is one text")).to_be_checked()


def test_a_double_click_swaps_once(visit):
    page = visit("/diff", a="mistral-v1", b="mistral-v2")
    double_click(page, page.get_by_label("Swap the two"))
    expect(page.locator("[name=a]")).to_have_value("mistral-v2")


def test_no_key_of_a_search_is_dropped_while_one_is_in_flight(visit, server):
    page = visit("/vocabulary")
    with frozen(server):
        page.get_by_label("Search").press_sequentially("57923")
    expect(page.locator(".listing td").first).to_have_text("57923")
    assert copied(page, page.get_by_role("button", name="as a list").click) == "[57923]"
