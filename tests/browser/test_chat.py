"""The Chat page: nothing is lost, and what it shows is what the API gives."""

import json

from playwright.sync_api import expect

from browsers import not_in_firefox
from chats import HI, reply, user
from pages import copied, expect_counts, open_file

CHAT = [user("Hi"), reply("Yes?"), user("Tide?"), reply("It is low.")]
EDITED = json.dumps({"messages": HI, "chat_templates": {"llama3": "one two"}})


def open_chat(visit, messages=CHAT, tokenizers="llama3", **query):
    return visit("/chat", text=json.dumps({"messages": messages}), tokenizers=tokenizers, **query)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_trained_tokens_and_what_a_limit_does_to_them(visit):
    page = open_chat(visit)
    page.get_by_label("Trained tokens").check()
    expect(page.locator("#rows .trained")).to_have_text(
        ["Yes", "?", "<|eot_id|>", "It", " is", " low", ".", "<|eot_id|>"]
    )
    expect(page.locator("[data-trained]")).to_have_text("8 trained")
    page.get_by_label("Token limit").fill("12")
    expect(page.locator(".figures")).to_contain_text("the reply in message 2 is cut")
    expect(page.locator(".figures")).to_contain_text("1 reply is gone")
    expect(page.locator(".k0 > div")).to_have_text(["1 user", "2 assistant", "3 user", "4 assistant", "reply"])
    expect(page.locator("#messages .number")).to_have_text(["1", "2", "3", "4"])


def test_a_double_click_removes_one_message_and_that_can_be_undone(visit):
    not_in_firefox("Playwright's double click is two single ones there")
    page = open_chat(visit)
    page.get_by_label("Remove message").first.dblclick()
    expect(page.locator("#messages li")).to_have_count(3)
    press(page, "Undo")
    expect(page.get_by_label("Message 1", exact=True)).to_have_value("Hi")
    press(page, "Redo")
    expect(page.locator("#messages li")).to_have_count(3)


def test_a_paste_a_file_and_a_reset_can_be_undone(visit):
    page = visit("/chat", text=EDITED, tokenizers="llama3")
    expect_counts(page, 2)
    press(page, "Back to its own")
    expect_counts(page, 11)
    open_file(page, b"[{]")
    expect(page.locator("#status")).to_contain_text("my.txt: This is neither JSON")
    expect(page.locator("#status")).to_be_visible()
    open_file(page, json.dumps({"conversations": [{"from": "human", "value": "A b c"}]}).encode())
    expect_counts(page, 13)
    press(page, "Undo")
    expect_counts(page, 11)
    press(page, "Undo")
    expect_counts(page, 2)


def test_a_template_from_another_site_keeps_waiting(visit, server):
    link = visit("/chat", text=EDITED, tokenizers="llama3").url
    page = visit(server.url.replace("127.0.0.1", "localhost") + "/healthz")
    page.evaluate("link => (location.href = link)", link)
    run = page.get_by_role("button", name="Run the link's template")
    expect_counts(page, 11)
    page.reload()
    expect_counts(page, 11)
    other = visit(copied(page, page.get_by_role("button", name="Copy link").click))
    expect_counts(other, 11)
    expect(other.get_by_label("Jinja template")).to_have_value("one two")
    page.get_by_label("Message 1", exact=True).fill("Hi there")
    expect_counts(page, 12)
    page.reload()
    expect_counts(page, 12)
    run.click()
    expect_counts(page, 2)


def test_json_is_counted_as_it_was_written(visit, server):
    parameters = '{"properties": {"b": {"default": 1.0}, "2": {"maximum": 12345678901234567890123}}}'
    request = (
        f'{{"messages": {json.dumps(HI)}, "tools": [{{"function": {{"name": "f", "parameters": {parameters}}}}}]}}'
    )
    expected = server.result(None, "tekken", **json.loads(request))
    page = open_chat(visit, tokenizers="tekken")
    page.fill("#paste", request)
    expect_counts(page, expected["count"])
    assert copied(page, page.get_by_role("button", name="Copy the prompt").click) == expected["text"]


def test_errors_stand_by_their_editor(visit):
    names = ["cl100k_base", "tekken", "mistral-v1", "llama3.1"]
    page = open_chat(visit, tokenizers=names, options={"viewport": {"width": 1280, "height": 800}})
    page.get_by_text("Template", exact=True).click()
    expect(page.get_by_label("Jinja template")).not_to_have_value("")
    page.get_by_label("Jinja template").fill("a\n{% if %}")
    expect(page.locator("#template-error")).to_contain_text("syntax error on line 2")
    expect(page.locator("#template-error")).to_be_in_viewport(ratio=1)
    page.get_by_text("Tools", exact=True).click()
    page.get_by_label("Tools, as JSON").fill('[\n{"name": }]')
    expect(page.locator("#tools-error")).to_contain_text("line 2, column 10")


def test_the_thinking_switch_is_there_only_if_a_template_reads_it(visit):
    thinking = "{{ messages[0].content }}{{ ' no thought' if enable_thinking is false }}"
    page = open_chat(visit, HI)
    expect_counts(page, 11)
    expect(page.get_by_label("Thinking")).to_be_hidden()
    page.get_by_text("Template", exact=True).click()
    page.get_by_label("Jinja template").fill(thinking)
    expect(page.get_by_label("Thinking")).to_be_checked()
    page.get_by_label("Thinking").uncheck()
    expect_counts(page, 3)


def test_a_prefill(visit):
    page = open_chat(visit, [user("Tide?"), reply("It is")], "tekken")
    page.get_by_label("Prefill").check()
    expect_counts(page, 8)
    expect(page.get_by_label("Generation prompt")).not_to_be_checked()


def test_copying_an_estimates_ids_says_which_are_missing(visit):
    page = open_chat(visit, HI, "cl100k_base")
    assert copied(page, page.get_by_role("button", name="Copy IDs").click) == "[882, 13347]"
    expect(page.locator("#toast")).to_contain_text("These are 2 of 8")
