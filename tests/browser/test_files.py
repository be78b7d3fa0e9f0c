"""The Files page, in a real browser."""

import json

from playwright.sync_api import expect

from browsers import not_in_firefox
from pages import BOX, downloaded, expect_counts, expect_ids

CHAT = {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}


def choose(page, name, *rows):
    data = "\n".join(map(json.dumps, rows)).encode()
    page.set_input_files("#files", {"name": name, "mimeType": "text/plain", "buffer": data})


def opened(page, button):
    with page.expect_popup() as popup:
        button.click()
    popup.value.locator("#comparison").wait_for()
    return popup.value


def test_the_sample_answers_at_once_and_a_language_opens_in_text(visit):
    page = visit("/files", tokenizers="cl100k_base")
    expect(page.locator("#chosen")).to_contain_text("model-translated")
    expect(page.locator(".heat th[scope=row]")).to_have_count(24)
    page.select_option("[name=baseline]", "group:Tamil")
    expect(page.locator(".heat tr", has_text="Tamil")).to_contain_text("1.0×")
    tokens = page.locator(".heat tr", has_text="Thai").locator("small").inner_text()
    expect_counts(opened(page, page.get_by_role("button", name="Thai")), tokens)


def test_a_flagged_chat_opens_as_it_is_trained_on(visit):
    page = visit("/files", tokenizers="llama3")
    choose(page, "train.jsonl", CHAT, {"messages": CHAT["messages"] * 400})
    expect(page.locator(".reading")).to_contain_text("2 rows in 1 file, read as chats")
    page.fill("[name=limit]", "20")
    page.keyboard.press("Enter")
    expect_counts(opened(page, page.locator("[data-flag=over_limit] button")), 1 + 400 * 12)


def test_a_row_of_ids_opens_in_decode(visit):
    page = visit("/files", tokenizers="llama3")
    choose(page, "ids.jsonl", {"input_ids": [128000, 128000, 791]})
    expect_ids(opened(page, page.locator("[data-flag=double_bos] button")), [128000, 128000, 791])


def test_it_asks_which_field_and_exports_with_a_price(visit):
    page = visit("/files", tokenizers="llama3")
    choose(page, "qa.jsonl", {"question": "Is it low?", "answer": "It is low at noon"})
    page.get_by_role("button", name="answer").click()
    expect_counts(page, 5)
    page.get_by_label("Dollars for a million").press_sequentially("200000")
    expect(page.locator(".price b")).to_have_text("$1.00")
    assert json.loads(downloaded(page, "as JSON"))["results"][0]["cost"] == 1
    assert b"qa.jsonl,llama3,1,0,17,5,0,1.0,1.0" in downloaded(page, "as CSV")
    assert downloaded(page, "as SVG").lstrip().startswith(b"<svg")
    page.set_content(
        downloaded(page, "as HTML").decode().replace("<style>", "<template>").replace("</style>", "</template>")
    )
    expect(page.locator(".price")).to_contain_text("$1.00")


def test_how_a_file_is_read_comes_back_when_it_is_chosen_again(visit):
    page, row = visit("/files", tokenizers="llama3"), {"question": "Is it low?", "answer": "It is low at noon"}
    choose(page, "qa.jsonl", row)
    page.get_by_role("button", name="answer").click()
    expect_counts(page, 5)
    page.reload()
    expect(page.locator(".heat th[scope=row]")).to_have_count(24)
    choose(page, "qa.jsonl", row)
    expect_counts(page, 5)
    choose(page, "other.jsonl", {"text": "Is it low?"})
    expect_counts(page, 4)


def test_figures_follow_a_limit_as_it_is_typed_and_are_dimmed_under_a_half_typed_field(visit):
    page = visit("/files", tokenizers="llama3")
    page.locator("[name=limit]").press_sequentially("3")
    expect(page.locator("[data-flag=over_limit]")).to_be_visible()
    page.locator("[name=group_by]").press_sequentially("fil")
    expect(page.locator("#result")).to_have_attribute("aria-busy", "true")
    page.keyboard.type("e")
    page.keyboard.press("Tab")
    expect(page.locator("#result")).not_to_have_attribute("aria-busy", "true")


def test_a_field_that_is_still_being_typed_outlives_a_reload(visit):
    page = visit("/files", tokenizers="llama3")
    page.locator("[name=group_by]").press_sequentially("fil")
    page.reload()
    expect(page.locator("[name=group_by]")).to_have_value("fil")


def test_a_folder_is_read_as_git_sees_it(visit, tmp_path):
    not_in_firefox("Playwright can't choose a folder there")
    for name, text in {".gitignore": "out/\n", "src/a.py": "x = 1\r\n", "out/b.py": "y", "c.bin": "\0"}.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    page = visit("/files", tokenizers="llama3")
    page.set_input_files("#folder", tmp_path / "project")
    expect(page.locator(".heat th[scope=row]")).to_have_text([".gitignore", "src/a.py"])
    expect(page.locator("[data-flag=skipped]")).to_contain_text("c.bin: It is binary.")
    text = opened(page, page.locator(".heat").get_by_role("button", name="src/a.py"))
    expect(text.locator(BOX)).to_have_value("x = 1\n")
    expect(text.locator("[name=line_ends]")).to_have_value("crlf")


def test_the_costliest_words_can_extend_the_tokenizer(visit):
    page = visit("/files", tokenizers="mistral-v1")
    choose(page, "a.jsonl", {"text": "a spindrift, a spindrift"})
    expect(page.locator(".marks td").first).to_contain_text("spindrift")
    page.get_by_role("link", name="Extend Mistral 7B").click()
    expect(page.locator("#new-tokens [name=content]")).to_have_value(" spindrift")
    expect(page.locator("#base")).to_have_value("mistral-v1")


def test_a_long_count_shows_its_progress_and_can_be_cancelled(visit):
    page = visit("/files", tokenizers="tekken")
    choose(page, "long.jsonl", *[CHAT] * 200_000)
    expect(page.locator(".job")).to_contain_text("rows", timeout=60_000)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#result")).to_contain_text("cancelled")
    choose(page, "short.jsonl", CHAT)
    expect(page.locator(".reading")).to_contain_text("1 row")


def test_without_javascript(visit):
    page = visit("/files", tokenizers="llama3", options={"java_script_enabled": False})
    page.set_input_files("[name=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"What is this?"})
    page.get_by_role("button", name="Count").click()
    expect_counts(page, 4)
