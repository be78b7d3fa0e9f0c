"""The Diff page, in a real browser."""

import pytest
from playwright.sync_api import expect

from pages import copied, expect_ids
from vocabularies import fresh_name, made


def test_one_click_compares_with_transformers_and_an_example_opens_in_text(visit, need):
    need("smollm2")
    page = visit("/diff", a="smollm2", b="smollm2")
    expect(page.locator("[data-verdict=same]")).to_be_visible()
    page.get_by_role("button", name="transformers' reading").click()
    expect(page.locator("[data-kind=pre_tokenizer]")).to_contain_text("each digit is split off", timeout=60_000)
    page.reload()
    page.get_by_role("link", name="Open in Text").first.click()
    expect_ids(page, [256, 33])
    expect_ids(page, [216, 216, 33], column=2)


def test_the_workshop_links_a_copy_to_its_diff(visit, server):
    tokens = [{"content": "<tide>", "special": True}]
    name = made(server.api.post("/tokenizers/mistral-v1/extend", json={"name": fresh_name(), "tokens": tokens}))
    page = visit("/workshop")
    page.locator(f".own [data-name={name}]").get_by_role("link", name="Diff").click()
    expect(page.locator(".finding")).to_contain_text([f"Only {name} sets apart <tide>"])


def test_two_prompts_follow_typing_and_outlive_a_reload(visit):
    page = visit("/prompts", tokenizers="cl100k_base")
    page.fill("[name=a]", "one two three")
    page.fill("[name=b]", "one two four")
    expect(page.locator("[data-shared]")).to_have_text(["2"])
    page.get_by_text("Add a tokenizer").click()
    page.keyboard.type("llama3")
    page.keyboard.press("Enter")
    expect(page.locator("[data-shared]")).to_have_text(["2", "2"])
    page.reload()
    expect(page.locator("[data-shared]")).to_have_text(["2", "2"])
    opened = visit(copied(page, page.get_by_role("button", name="Copy link").click))
    expect(opened.locator("[name=b]")).to_have_value("one two four")


@pytest.mark.parametrize(("tab", "kind"), [("Two texts", "text"), ("Two chats", "chat")])
def test_two_prompts_keep_their_tokenizers_over_a_visit_elsewhere(visit, tab, kind):
    page = visit("/prompts", kind=kind, tokenizers=["llama3", "llama4"])
    page.get_by_label("Remove Llama 3").click()
    expect(page.locator("[data-shared]")).to_have_count(1)
    for link in ("Text", "Diff", tab):
        with page.expect_navigation():
            page.get_by_role("link", name=link, exact=True).click()
    expect(page.locator(".chip")).to_have_text(["Llama 4 ×"])


def test_an_edited_link_outlives_another_choice_and_opens_again_as_it_was(visit):
    page = visit("/diff", a="mistral-v1", b="mistral-v2", text="from a link")
    link = page.url
    page.fill("[name=text]", "mine")
    page.select_option("[name=b]", "mistral-v1")
    page.reload()
    expect(page.locator("[name=text]")).to_have_value("mine")
    page.goto(link)
    expect(page.locator("[name=text]")).to_have_value("from a link")
    page.get_by_role("link", name="Undo").click()
    expect(page.locator("[name=text]")).to_have_value("mine")
    for tab in ("Two texts", "Two tokenizers"):
        with page.expect_navigation():
            page.get_by_role("link", name=tab).click()
    expect(page.locator("[name=b]")).to_have_value("mistral-v1")


def test_both_forms_work_without_javascript(visit):
    page = visit("/diff", options={"java_script_enabled": False})
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("[data-verdict=different]")).to_be_visible()
    page.get_by_role("link", name="Two texts").click()
    page.fill("[name=a]", "a\nb")
    page.fill("[name=b]", "a\nc")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".cuts").first).not_to_contain_text("CR")
    expect(page.locator("[data-shared]").first).to_have_text("2")
