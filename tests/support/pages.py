"""Reading a comparison page as a user sees it."""

from playwright.sync_api import expect

from browsers import FIREFOX, FIREFOX_DOWNLOADS

BOX = "textarea[name=text]"


def drawn_ids(page, column=1):
    return page.locator(f".k{column} [data-id]").evaluate_all("tokens => tokens.map(token => Number(token.dataset.id))")


def expect_ids(page, ids, column=1):
    read = f"[...document.querySelectorAll('.k{column} [data-id]')].map(token => token.dataset.id).join()"
    for _ in range(1000):
        if page.evaluate(read) == ",".join(map(str, ids)):
            return
        page.wait_for_timeout(20)
    assert drawn_ids(page, column) == ids


def until(page, script, argument=None):
    """Playwright's own wait_for_function needs eval, which the pages' content policy forbids."""
    for _ in range(1500):
        if page.evaluate(script, argument):
            return
        page.wait_for_timeout(20)
    raise AssertionError(f"never true: {script[:200]}")


def expect_counts(page, *counts):
    expect(page.locator("[data-count]")).to_have_text(
        [f"{count:,}" if isinstance(count, int) else count for count in counts]
    )


def token(page, token_id, column=1):
    return page.locator(f'.k{column} [data-id="{token_id}"]').first


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.focus(BOX)
    page.keyboard.press("Control+V")


def open_file(page, data):
    page.set_input_files("#file", {"name": "my.txt", "mimeType": "text/plain", "buffer": data})


def copied(page, act):
    page.evaluate("navigator.clipboard.writeText('-')")
    act()
    for _ in range(1000):
        if (text := page.evaluate("navigator.clipboard.readText()")) != "-":
            return text
        page.wait_for_timeout(20)
    raise AssertionError("nothing was copied")


def from_export_menu(page, label):
    page.get_by_text("Export", exact=True).click()
    page.get_by_role("button", name=label).click()


def downloaded(page, label):
    return saved(page, lambda: from_export_menu(page, label))


def saved(page, act):
    if not FIREFOX:
        with page.expect_download() as download:
            act()
        return download.value.path().read_bytes()
    act()
    for _ in range(1000):  # Playwright isn't told of Firefox's downloads
        page.wait_for_timeout(20)
        files = list(FIREFOX_DOWNLOADS.glob("*"))
        if len(files) == 1 and files[0].suffix != ".part" and (data := files[0].read_bytes()):
            files[0].unlink()
            return data
    raise AssertionError("nothing was saved")


def in_view(page, selector):
    """The elements that are inside the scrolled rows' visible part."""
    script = """selector => {
      const view = document.querySelector('#scroller').getBoundingClientRect();
      return [...document.querySelectorAll(selector)]
        .filter(e => { const box = e.getBoundingClientRect(); return box.bottom > view.top && box.top < view.bottom; })
        .map(e => e.textContent);
    }"""
    return page.evaluate(script, selector)


def expect_in_view(page, selector, text):
    for _ in range(1000):
        if text in in_view(page, selector):
            return
        page.wait_for_timeout(20)
    assert text in in_view(page, selector)
