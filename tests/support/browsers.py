"""Start the browser that is on this machine."""

import os
import shutil

from skipping import unavailable

FIREFOX = os.environ.get("TEST_FIREFOX")
# The headless shell opens a page in a third of the time.
_CHROMIUMS = (
    os.environ.get("TEST_CHROMIUM", ""),
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def launch(playwright):
    if FIREFOX:  # the channel makes Playwright drive an ordinary Firefox, and not only its own build
        clipboard = {"dom.events.testing.asyncClipboard": True}
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=shutil.which(FIREFOX), firefox_user_prefs=clipboard
        )
    if not (path := next(filter(None, map(shutil.which, _CHROMIUMS)), None)):
        unavailable("the browser tests need Chromium: put it on PATH, or its path in TEST_CHROMIUM")
    return playwright.chromium.launch(executable_path=path, args=_QUIET)
