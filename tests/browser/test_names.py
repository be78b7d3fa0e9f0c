"""Finding a model in the picker and bringing a folder, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsers import not_in_firefox
from pages import expect_ids
from servers import Server
from vocabularies import tiny_json

FOLDERS = Path(__file__).parents[1] / "folders"


def pick(page, typed):
    page.click(".picker summary")
    page.keyboard.type(typed)
    page.keyboard.press("Enter")


def columns(page):
    return page.locator("#rows .column")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("gpt-4", "cl100k_base"),
        ("t5", "t5"),
        ("bert-base-cased", "bert-base-cased"),
        ("gpt-4o-mini", "o200k_base"),
        ("o3-mini", "o200k_base"),
    ],
)
def test_enter_picks_what_the_name_means(visit, need, typed, name):
    title, page = need(name).title, visit(tokenizers="", text="a")
    pick(page, typed)
    expect(columns(page)).to_have_attribute("data-tokenizer", name)
    expect(page.locator(".heads h2")).to_contain_text(title)
    assert typed == name or typed in page.locator(".heads h2").inner_text()
    page.reload()
    expect(columns(page)).to_have_attribute("data-tokenizer", name)


@pytest.mark.parametrize(
    ("typed", "says"),
    [("deepseek-coder", "No match"), ("gpt-4", "shown"), ("claude", "doesn't publish"), ("kimi", "Kimi-K2")],
)
def test_enter_picks_nothing_else(visit, typed, says):
    page = visit(tokenizers="cl100k_base", text="a")
    pick(page, typed)
    expect(page.locator(".picker .offers > :first-child, .picker .none").last).to_contain_text(says)
    page.wait_for_load_state("networkidle")
    expect(page.locator("#chips [name=tokenizers]")).to_have_count(1)


def test_two_names_of_one_tokenizer_are_one_column_and_a_family_says_which_it_is(visit):
    page = visit(tokenizers=["gpt-4", "cl100k_base", "mistral-7b"], text="a")
    expect(page.locator(".chip")).to_have_text(["gpt-4 ×", "mistral-7b ×"])
    expect(page.locator("#notes")).to_contain_text("read as v0.1 and v0.2")


def test_a_tokenizer_that_loses_text_never_wins(visit, need):
    page = visit(
        tokenizers=[need("bert-base-uncased").name, "llama3"], text="ภาษาไทยเป็นภาษาราชการ a", limit=512, price=1
    )
    bert, llama = page.locator(".heads header").all()
    expect(bert).to_contain_text("97% lost")
    expect(llama).to_contain_text("fewest")
    assert "fewest" not in bert.inner_text() and "fits" not in bert.inner_text()


def test_a_folder_is_brought_in_one_field(visit):
    not_in_firefox("Playwright can't choose a folder there")
    page = visit("/workshop", text="M K TA Y")
    page.get_by_label("Choose a folder").set_input_files(FOLDERS / "vocab-txt")
    expect(page.locator("#chosen")).to_contain_text("vocab.txt")
    page.locator("#bring").get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#report")).to_contain_text("Added vocab-txt")
    expect_ids(page, [15, 13, 1, 24])


def test_transformers_reading_is_one_click_away(visit, need, server):
    page = visit("/workshop", text="x =  1")
    page.get_by_role("tab", name="Hugging Face").click()
    page.get_by_label("Its id or address").fill(need("smollm2").manifest.hub)
    page.locator("#hub").get_by_label("Name").fill("smol")
    page.locator("#hub").get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Add transformers' reading too").click(timeout=60_000)
    expect_ids(page, [104, 446, 216, 216, 33], column=2)
    expect_ids(page, [104, 446, 256, 33])
    server.api.delete("/tokenizers/smol")


def test_a_hub_id_that_is_added_from_the_workshops_picker_is_listed_once(visit, mirror, tmp_path):
    mirror.publish("me/tide", {"tokenizer.json": tiny_json()})
    with Server(tmp_path / "home", **mirror.as_hub) as server:
        page = visit("/workshop", on=server, tokenizers="")
        page.click(".picker summary")
        page.keyboard.type("me/tide")
        page.locator('[data-hub="me/tide"]').dblclick()
        expect(page.locator(".own [data-name]")).to_contain_text(["tide"])
        expect(page.locator(".chip")).to_have_text(["tide ×"])
        expect(page.locator(".own [data-name]")).to_have_count(1)
