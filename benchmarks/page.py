"""Keystroke to paint beside a bare text box, and the other things that one does on the page."""

import re
import statistics
import time
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from harness import ENGINES, HOME, KB, MB, label, ms, ratio, row, table, tokenprism
from keystroke import PASTE, launch, measure
from samples import sample

BOX, COUNT = "textarea[name=text]", "[data-count]"
FLOOR = Path(__file__).with_name("floor.html").as_uri()
TIME_TO_PAINT = """([act, watched]) => new Promise(done => {
  const start = performance.now();
  new MutationObserver((_, watcher) => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  }).observe(document.querySelector(watched), {childList: true});
  window.acts[act]();
})"""
ACTS = """() => {
  const $ = selector => document.querySelector(selector);
  let turn = 0;
  window.acts = {
    "the inspector": () => document.querySelectorAll("[data-id]")[turn++ % 20].click(),
    "a toggle": () => $("[name=bos_eos]").click(),
    "a scroll to elsewhere": () => ($("#scroller").scrollTop = $("#scroller").scrollHeight * (0.1 + (turn++ % 8) / 10)),
    "the next difference": () => $("#next").click(),
  };
}"""


def opened(browser, url):
    page = browser.new_page(viewport={"width": 1280, "height": 850})
    page.goto(url)
    page.wait_for_timeout(700)
    return page


def key_ms(browser, url, text):
    page = opened(browser, url)
    found = measure(page, text, BOX, COUNT, keys=9)["key_ms"]
    page.close()
    return found


def page():
    with tokenprism() as ours, sync_playwright() as playwright:
        browser = launch(playwright)
        home = f"http://127.0.0.1:{ours.port}/"
        table("Keystroke to paint (ms)", "text", "size", "floor", "cl100k_base", "/ floor", "three columns", "/ one")
        cases = [("English", size) for size in (KB, 10 * KB, 100 * KB, MB, 10 * MB - KB)]
        for kind, size in cases + [(kind, size) for kind in ("code", "non-Latin") for size in (KB, 100 * KB, MB)]:
            text = sample(kind, size)
            floor, one, three = (key_ms(browser, url, text) for url in (FLOOR, f"{home}?tokenizers=cl100k_base", home))
            row(kind, label(size), ms(floor), ms(one), ratio(one, floor), ms(three), ratio(three, one))

        table("Keystroke to paint on each engine, English (ms)", "tokenizer", "1 KB", "100 KB", "1 MB")
        for name in ENGINES:
            texts = (sample("English", size) for size in (KB, 100 * KB, MB))
            row(name, *(ms(key_ms(browser, f"{home}?tokenizers={name}", text)) for text in texts))

        table("At 1 MB of English, in the three default columns", "action", "ms", "/ a keystroke")
        text = sample("English", MB)
        key = key_ms(browser, home, text)
        row("a keystroke", ms(key), "1.0x")
        for act in ("the inspector", "a toggle", "a scroll to elsewhere", "the next difference"):
            tab = opened(browser, f"{home}?differences={'on' if 'difference' in act else 'off'}")
            tab.evaluate(PASTE, [BOX, text])
            tab.locator(COUNT, has_text=re.compile(r"\d{3},\d{3}")).first.wait_for()
            tab.evaluate(ACTS)
            times = []
            for _ in range(9):
                tab.wait_for_timeout(300)
                times.append(tab.evaluate(TIME_TO_PAINT, [act, "#inspector" if "inspector" in act else "#rows"]))
            row(act, ms(took := statistics.median(times)), ratio(took, key))
            tab.close()
        _export(ours, browser)


def _export(ours, browser):
    table("The HTML export of 2 MB in three columns", "s to make", "MB", "s to open")
    file, began = HOME / "export.html", time.perf_counter()
    address = f"http://127.0.0.1:{ours.port}/live/text/export?to=html"
    file.write_bytes(httpx.post(address, content=sample("mixed", 2 * MB), timeout=None).raise_for_status().content)
    made, tab = time.perf_counter(), browser.new_page()
    tab.goto(file.as_uri())
    tab.locator("[data-id]").first.wait_for()
    row(f"{made - began:.1f}", f"{file.stat().st_size / MB:.0f}", f"{time.perf_counter() - made:.1f}")
    file.unlink()
