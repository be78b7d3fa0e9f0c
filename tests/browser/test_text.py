"""The Text page in a real browser: typing, drawing and keeping the text."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from makers import maker
from pages import BOX, drawn_ids, expect_counts, expect_ids, open_file, token
from servers import Server
from tokenprism.web.pages.examples import EXAMPLES

HARD = "Café\u0301 {b} teacup\r\n👨\u200d👩\u200d👧 नमस्ते \u202e\u200b\tx\n\nمرحبا abc\n</s>one<|endoftext|>" + " " * 40


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def test_typing_and_the_bos_toggle(visit):
    page = visit(tokenizers="llama3", text="")
    page.type(BOX, "What")
    expect_ids(page, [3923])
    page.type(BOX, " ")
    expect_ids(page, [3923, 220])
    assert token(page, 220).text_content() == " "
    page.check("input[name=bos_eos]")
    expect_ids(page, [128000, 3923, 220, 128001])
    expect_counts(page, 4)


def test_no_keystroke_is_lost(visit, catalog):
    page, text = visit(text=""), "Quick keys, 12345, and no pause at all."
    page.type(BOX, text)
    for column, name in enumerate(["llama3", "cl100k_base", "mistral-v1"], 1):
        expect_ids(page, maker(catalog, name)(text, True), column)


def test_split_characters_are_hex_under_the_character(visit):
    page = visit(tokenizers="cl100k_base", text=" 馬關")
    assert drawn_ids(page) == [18630, 57923, 13357, 250]
    expect(page.locator("#rows code")).to_have_text(["E9", "A6 AC", "E9 97", "9C"])
    expect(page.locator("#rows sup")).to_have_text(["馬", "關"])
    assert (
        page.locator("#rows sup").first.bounding_box()["y"] < page.locator("#rows code").first.bounding_box()["y"] - 10
    )
    colours = [style(one, "backgroundColor") for one in page.locator("[data-id]").all()]
    assert len(set(colours)) == 4


def test_a_joined_emoji_hides_no_token(visit):
    family = "👨\u200d👩\u200d👧\u200d👦"
    page = visit(tokenizers="cl100k_base", text=family)
    assert [one.bounding_box()["width"] > 8 for one in page.locator("[data-id]").all()] == [True] * 18
    expect(page.locator("#rows sup")).to_have_text([family])


@pytest.mark.parametrize(
    ("name", "text", "selector", "shown"),
    [
        ("gpt2", '<i>x</i> &amp; "y"', ".k1 p", ['<i>x</i> &amp; "y"']),
        ("gpt2", "Ġ a", "#rows sup, #rows code", ["Ġ", "C4", "A0"]),
        ("cl100k_base", "\ufeffone\xa0\0\u202e", "#rows abbr", ["BOM", "NBSP", "NUL", "RLO"]),
        ("llama3", "a\\nb\nc", "#rows [data-id]:has(.lf)", [""]),
        ("smollm2", "café да", "#rows [data-id]", ["c", "af", "é", "д", "а"]),
        ("smollm2", "a\x04b", "#rows del", ["U+0004"]),
        ("bert-base-uncased", "tea cup teacup", "#rows .continues, #rows p > del", ["", "", "cup"]),
        ("t5", "a\n\n{b}", "#rows .unknown s, #rows del:has(.lf)", ["", "", "{", "}"]),
        ("gpt-neox", "cafe\u0301 ok", "#rows mark", ["é"]),
        ("mistral-v1", "red fox", "#rows [data-id]:has(ins)", ["red"]),
    ],
)
def test_what_is_drawn(visit, need, name, text, selector, shown):
    need(name)
    expect(visit(tokenizers=name, text=text).locator(selector)).to_have_text(shown)


@pytest.mark.parametrize("ids", ["off", "on"])
def test_arabic_reads_right_to_left(visit, ids):
    page = visit(tokenizers="llama3", text="مرحبا abc بكم", ids=ids)
    assert drawn_ids(page) == [101244, 30925, 103645, 40122, 28946, 103473]
    lefts = [one.bounding_box()["x"] for one in page.locator("[data-id]").all()]
    assert lefts[0] > lefts[1] > lefts[2] > lefts[4] > lefts[5]


@pytest.mark.parametrize("text", ["He said שלום עולם to me 1234567", "قال Hello big world 1234567"])
def test_ids_change_no_words_order(visit, text):
    def order(ids):
        tokens = visit(tokenizers="llama3", text=text, ids=ids).locator("[data-id]").all()
        places = [(one.bounding_box()["x"], i) for i, one in enumerate(tokens) if one.text_content().isascii()]
        return [i for _, i in sorted(places)]

    assert order("on") == order("off")


def test_arabic_stays_joined_across_tokens(visit):
    page = visit(tokenizers="mistral-v1", text="<s>مرحبا")
    widths = page.evaluate("""() => {
      const tokens = [...document.querySelectorAll('[data-id]')].slice(1), line = tokens[0].parentElement;
      line.style.font = '40px sans-serif';
      tokens.forEach(token => token.style.font = 'inherit');
      const add = textContent => line.appendChild(Object.assign(document.createElement('bdi'), {textContent}));
      const drawn = tokens.reduce((sum, token) => sum + token.getBoundingClientRect().width, 0);
      return [drawn, add('مرحبا').offsetWidth, add([...'مرحبا'].join('\\u200c')).offsetWidth];
    }""")
    drawn, joined, apart = widths
    assert abs(drawn - joined) < abs(drawn - apart) / 3  # Firefox shapes each token alone, so it is never exact


def test_a_bidi_control_reorders_nothing(visit):
    page = visit(tokenizers="llama3", text="one \u202etwo three")
    lefts = [one.bounding_box()["x"] for one in page.locator("[data-id]").all()]
    assert lefts == sorted(lefts)


def test_switches(visit):
    page = visit(tokenizers="cl100k_base", text="stop<|endoftext|> go")
    expect(page.locator("#rows .special")).to_have_text("<|endoftext|>")
    page.get_by_label("Special tokens").uncheck()
    expect_counts(page, 9)
    page.get_by_label("IDs", exact=True).check()
    expect(token(page, 9684)).to_contain_text("9684")
    assert style(page.locator("#rows i"), "backgroundImage") != "none"
    page.get_by_label("Whitespace").uncheck()
    expect(page.locator("#rows i")).to_have_css("background-image", "none")


def test_the_picker_finds_models_and_stops_at_eight(visit, need):
    for name in ("gpt2", "t5"):
        need(name)
    page = visit(
        text="What", tokenizers=["llama3", "cl100k_base", "mistral-v1", "mistral-v1-legacy", "llama4", "gpt2", "t5"]
    )
    page.get_by_text("Add a tokenizer").click()
    page.keyboard.type("Mistral NeMo")
    expect(page.locator(".picker li:visible")).to_have_count(1)
    expect(page.locator(".picker li:visible")).to_contain_text("mistral-common")
    page.keyboard.press("Enter")
    expect_counts(page, *[1] * 8)
    expect(page.locator(".picker [name=add]:enabled")).to_have_count(0)
    page.get_by_label("Remove Llama 3").click()
    expect_counts(page, *[1] * 7)
    expect(page.locator(BOX)).to_have_value("What")


@pytest.mark.parametrize("text", ["\na\nb ", "a\r\nb\r\n", "a\rb\r\nc\n\0d"])
def test_without_javascript_the_counts_are_the_same(visit, catalog, text):
    page = visit(tokenizers="llama3", text=text, options={"java_script_enabled": False})
    expected = maker(catalog, "llama3")(text, True)
    expect_counts(page, len(expected))
    page.check("input[name=bos_eos]")
    page.get_by_role("button", name="Tokenize", exact=True).click()
    expect_counts(page, len(expected) + 2)
    assert [int(one.get_attribute("data-id")) for one in page.locator("[data-id]").all()] == [128000, *expected, 128001]
    page.fill(BOX, "What ")
    page.get_by_text("Add a tokenizer").click()
    page.locator("[name=add][value=cl100k_base]").click()
    expect_counts(page, 4, 3)


def test_nothing_clears_the_text(visit):
    page = visit()
    page.fill(BOX, "What ")
    page.get_by_label("Remove Mistral 7B").click()
    page.check("input[name=bos_eos]")
    expect_counts(page, 4, 3)
    page.reload()
    expect_counts(page, 4, 3)
    for leave in (lambda: page.go_back(), lambda: page.get_by_role("link", name="Text", exact=True).click()):
        page.get_by_role("link", name="Decode", exact=True).click()
        leave()
        expect(page.locator(BOX)).to_have_value("What ")
        expect_counts(page, 4, 3)


def test_what_an_example_replaced_can_be_had_back_after_another_visit(visit):
    page = visit(text="hello")
    page.fill(BOX, "my own")
    page.get_by_text("Examples", exact=True).click()
    page.get_by_role("link", name="Digits").click()
    page.check("input[name=bos_eos]")
    page.get_by_role("link", name="Text", exact=True).click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(BOX)).to_have_value("my own")


def test_a_text_too_long_for_storage_is_kept_too(visit):
    page = visit(tokenizers="llama3")
    open_file(page, (b"What is" + b" this" * 117 + b"\n") * 10_000)
    expect_counts(page, 1_200_000)
    page.reload()
    expect_counts(page, 1_200_000)


def test_a_stopped_server_marks_the_counts_stale_and_the_page_recovers(visit, new_home):
    with Server(new_home()) as server:
        page = visit(on=server, tokenizers="llama3", text="What")
        server.stop()
        page.locator(BOX).press_sequentially(" ")
        expect(page.get_by_role("alert")).to_contain_text("stale")
        server.start()
        expect(page.get_by_role("alert")).to_be_hidden()
        expect(page.locator(".stale")).to_have_count(0)
        assert "What" in page.input_value(BOX) and drawn_ids(page) != [3923]


def test_the_round_trip_is_explained_and_linked(visit):
    page = visit(EXAMPLES["space"].url("space"))
    legacy, plain = page.locator("#notes ul").all()
    expect(plain).to_contain_text("The round trip is exact")
    expect(legacy).to_contain_text("Not undone: A space is inserted after a special token")
    expect(page.locator(".k1 ins")).to_have_count(2)
    expect(page.locator(".k2 ins")).to_have_count(1)
    legacy.get_by_role("button", name="17").click()
    assert page.locator(BOX).evaluate("box => box.selectionStart") == 17
    expect(visit(EXAMPLES["bos"].url("bos")).locator("#notes")).to_contain_text("BOS is doubled")


@pytest.mark.parametrize("key", EXAMPLES)
def test_each_example_opens_in_one_click_with_no_download(visit, catalog, key):
    example, page = EXAMPLES[key], visit()
    page.get_by_text("Examples", exact=True).click()
    page.get_by_role("link", name=example.title).click()
    expect(page.locator(".example")).to_contain_text(example.look)
    expect(page.locator("[data-id], .listing .token").first).to_be_visible()
    names = page.locator("[name^=tokenizer]").evaluate_all("fields => fields.map(field => field.value)")
    assert not any(catalog.manifests[name].source.is_remote for name in names)


PAGES = ["/", "/chat", "/decode", "/vocabulary", "/vocabulary/cl100k_base/57923", "/workshop"]
PAGES += [
    "/diff",
    "/diff?a=llama3&b=tekken",
    "/prompts?kind=chat",
    "/files?tokenizers=llama3,bert-base-uncased&limit=99",
]


@pytest.mark.parametrize("path", PAGES)
def test_accessibility(visit, need, path):
    names = ["cl100k_base", "mistral-v1", need("bert-base-uncased").manifest.name, need("t5").manifest.name]
    query = (
        {"text": HARD, "tokenizers": names, "differences": "on", "limit": 30, "bos_eos": "on"} if path == "/" else {}
    )
    page = visit(path, options={"bypass_csp": True}, **query)
    if path in ("/", "/chat", "/decode"):
        page.locator("[data-id]").nth(2).click()
        expect(page.locator("#inspector .facts")).to_be_visible()
    if path.startswith("/diff"):
        expect(page.locator("[data-verdict]")).to_be_visible()
    page.evaluate(Axe().axe_script)
    for scheme, width in (("light", 1400), ("dark", 1400), ("dark", 390)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        found = page.evaluate("async () => (await axe.run({resultTypes: ['violations']})).violations")
        serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        assert not serious, (scheme, width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_api_docs_ask_no_other_host(visit, server):
    page, asked = visit("/healthz"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{server.url}/docs")
    page.locator(".opblock-post").first.click()
    expect(page.locator(".opblock-post").first).to_contain_text("cl100k_base")
    assert all(url.startswith((server.url, "data:")) for url in asked)
