"""What was read is shown: on Decode and Diff, in the vocabulary's search and in the workshop's lists."""

import csv
import json
import os
import re

from playwright.sync_api import expect

from browsers import not_in_firefox
from makers import maker
from pages import BOX, copied, downloaded, drawn_ids, expect_counts, from_export_menu


def test_a_batch_is_shown_row_by_row_and_any_list_can_be_chosen(visit):
    page = visit("/decode", text="step 3 {'input_ids': [[9906, 11], [1917, 0]], 'attention_mask': [[1, 1], [1, 1]]}")
    expect(page.locator(".k0 > div")).to_have_text(["row 0", "row 1"])
    expect(page.locator("#reading")).to_contain_text("Skipped: attention_mask step 3")
    page.get_by_label("Which list to read").select_option("input_ids[1]")
    expect(page.locator("#decoded")).to_have_text(" world!")
    page.fill(BOX, "a: [9906, 11]\nb: [1917, 0]")
    expect(page.locator(".failure")).to_contain_text("Choose one above")
    page.get_by_label("Which list to read").select_option("a")
    expect(page.locator("#decoded")).to_have_text("Hello,")
    page.reload()
    expect(page.locator("#decoded")).to_have_text("Hello,")
    expect(page.get_by_label("Which list to read")).to_have_value("a")


def test_labels_mark_what_is_trained_and_what_is_wrong(visit):
    page = visit("/decode", text="input_ids: [9906, 11, 1917, 0]\nlabels: [-100, -100, 1917, 5]")
    expect(page.locator("#rows .trained")).to_have_count(2)
    expect(page.locator("#rows .flagged")).to_have_attribute("data-id", "0")
    expect(page.locator("#notes")).to_contain_text("The label at position 3 is 5, and not its ID 0")


def test_a_cut_character_is_marked_and_the_rest_is_text(visit):
    page = visit("/decode", text="[791, 38997, 315, 18630, 57923, 13357]")
    expect(page.locator("#rows .flagged")).to_have_attribute("data-id", "13357")
    expect(page.locator("#decoded")).to_contain_text("The treaty of 馬")
    assert copied(page, lambda: from_export_menu(page, "Copy the decoded text")) == "The treaty of 馬"
    expect(page.locator("#toast")).to_contain_text("leaves out the bytes")


def test_each_row_of_a_batch_is_decoded_alone(visit, catalog):
    page = visit("/decode", text="[[9906, 13357], [250, 1917]]")  # 13357 and 250 together would be 關
    expect(page.locator("#rows .flagged")).to_have_count(2)
    assert copied(page, lambda: from_export_menu(page, "Copy the decoded text")) == "Hello\n world"
    expect(page.locator("#toast")).to_contain_text("leaves out the bytes")
    rows = [maker(catalog, "mistral-v1")(text, False) for text in ("low", "", "high tide")]
    page = visit("/decode", text=str([[-100, *row] for row in rows]), tokenizers="mistral-v1")
    assert copied(page, lambda: from_export_menu(page, "Copy the decoded text")) == "low\n\nhigh tide"
    copied(page, page.get_by_role("button", name="Copy IDs").click)
    expect(page.locator("#toast")).to_contain_text("leaves out the masked positions, and where each row ends")


def test_masked_runs_are_folded_and_not_counted(visit):
    page = visit("/decode", text="[-100, -100, -100, -100, 9906, 11, 289, 1410, 0]")
    expect_counts(page, 5, 4)
    expect(page.locator(".k1")).to_contain_text("4 masked")
    expect(page.locator(".verdict")).to_contain_text("From position 6")
    assert json.loads(downloaded(page, "Download JSON"))["text"] == "Hello, world!"
    page.fill(BOX, "-100 " * 9 + "100261")
    expect(page.locator("#notes li")).to_have_text(
        ["ID 100261 at position 9 is unassigned (a gap in the vocabulary). Positions count from 0."]
    )


def test_decodes_exports_name_what_they_leave_out(visit):
    page = visit("/decode", text="input_ids: [-100, 9906, 999999, 1917]\nlabels: [-100, -100, -100, 1917]")
    assert json.loads(downloaded(page, "Download JSON"))["text"] == "Hello world"
    expect(page.locator("#toast")).to_contain_text("the masked positions, and 1 ID with no token, and the labels.")
    rows = csv.DictReader(downloaded(page, "Download CSV").decode().splitlines())
    assert [row["id"] for row in rows] == ["9906", "999999", "1917"]
    assert copied(page, lambda: from_export_menu(page, "Copy the decoded text")) == "Hello world"
    expect(page.locator("#toast")).to_have_text("Copied. It leaves out the masked positions, and 1 ID with no token.")
    page.fill(BOX, "[-100, -100]")
    from_export_menu(page, "Copy the decoded text")
    expect(page.locator("#toast")).to_have_text("There is nothing to copy.")


def test_pieces_are_shown_with_their_ids(visit, need):
    need("gpt2")
    page = visit("/decode", text="['low', 'Ġtide', 'Ġæ', 'µ', '·']", tokenizers="gpt2")
    expect(page.locator("#decoded")).to_have_text("low tide 海")
    assert drawn_ids(page) == need("gpt2").engine.library.encode("low tide 海").ids


def test_diff_shows_what_a_name_means_and_what_it_read_of_two_chats(visit):
    expect(visit("/diff", a="gpt-4", b="cl100k_base").locator("[name=a]")).to_have_value("cl100k_base")
    messages = [{"role": "user", "content": "Hi"}]
    request = {"messages": messages, "response_format": {"type": "json_object"}}
    page = visit("/prompts", kind="chat", a=json.dumps(messages), b=json.dumps(request))
    expect(page.locator("#reading")).to_contain_text("The first is read as 1 message and 0 tools.")
    expect(page.locator("#reading")).to_contain_text("not counted: response_format")


def test_a_whole_word_is_found_in_every_form_and_copied_as_logit_bias(visit):
    page = visit("/vocabulary", tokenizer="llama3", q="yes")
    page.get_by_role("link", name="Find the whole word").click()
    expect(page.locator(".listing [role=status]")).to_have_text("16 tokens")
    bias = json.loads(copied(page, page.get_by_role("button", name="Copy as logit_bias").click))
    assert len(bias) == 16 and bias["9891"] == -100
    assert json.loads(copied(page, page.get_by_role("button", name="as a list").click)) == list(map(int, bias))
    page.locator(".chart").get_by_role("link", name="Latin").click()
    expect(page.get_by_label("Search")).to_have_value("yes")


def test_the_vocabulary_says_nothing_false_about_bytes(visit, server):
    def total(query):
        return server.api.get("/tokenizers/llama4/tokens", params={"q": query}).json()["total"]

    assert total("A6AC") == total("A6 AC") > 1
    page = visit("/vocabulary", q="E9 A6 AC E9 97 9C")
    page.get_by_role("link", name="See how this text is cut").click()
    expect(page.locator(BOX)).to_have_value("馬關")
    expect(visit("/vocabulary/cl100k_base/124").locator("main")).to_contain_text("C0 never occurs in UTF-8")


def test_the_workshops_lists_are_shown_and_kept(visit):
    page = visit("/workshop")
    page.get_by_role("tab", name="Bring files").press("End")
    protected = page.get_by_label("Protected tokens")
    protected.fill("<|end|>")
    page.get_by_role("button", name="Protect 0 to 9").click()
    page.keyboard.press("Control+Z")
    expect(protected).not_to_have_value(re.compile("9"))
    protected.fill("<|end|>")
    page.get_by_role("button", name="Protect 0 to 9").click()
    protected.press("Control+End")
    page.keyboard.type("New York City")
    expect(page.locator("[data-preview=protected]")).to_contain_text("12 tokens")
    page.reload()
    page.get_by_role("tab", name="Train").click()
    expect(page.locator("[data-preview=protected] .token").last).to_have_text("New York City")


def test_a_double_click_makes_one_copy_which_can_be_checked_from_its_row(visit):
    page = visit("/workshop")
    page.get_by_role("tab", name="Type one").click()
    before = page.locator(".own [data-name]").count()
    page.locator("#type").get_by_role("button", name="Add", exact=True).dblclick()
    expect(page.locator("#report h2")).to_contain_text("Added")
    name = page.locator("#report h2").get_attribute("data-made")
    row = page.locator(f'.own [data-name="{name}"]')
    row.get_by_role("button", name="Check").click()
    expect(page.locator("#report")).to_contain_text(f"Report on {name}")
    row.get_by_role("button", name="Repair").dblclick()
    expect(page.locator("#report")).to_contain_text("The repair added")
    page.wait_for_load_state("networkidle")
    expect(page.locator(".own [data-name]")).to_have_count(before + 2)
    row.get_by_role("button", name="Try").click()
    expect(page.locator("#heads")).to_be_in_viewport()


def test_a_file_that_changed_must_be_chosen_again(visit, tmp_path):
    not_in_firefox("it sends the file as it now is")
    page, path = visit("/workshop"), tmp_path / "mine.tiktoken"
    path.write_text("YQ== 0\n")
    page.locator("#bring [name=file]").set_input_files(path)
    check = page.locator("#bring").get_by_role("button", name="Check")
    check.click()
    expect(page.locator("#report .problems")).to_be_visible()
    os.utime(path, (0, 0))
    check.click()
    expect(page.locator("#report")).to_contain_text("Choose it again")
