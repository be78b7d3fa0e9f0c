"""Start the browser that is on this machine."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from skipping import unavailable

FIREFOX = os.environ.get("TEST_FIREFOX")
FIREFOX_DOWNLOADS = Path(tempfile.gettempdir(), f"tokenprism-downloads-{os.getpid()}")
_FIREFOX_SETTINGS = {
    "dom.events.testing.asyncClipboard": True,
    "browser.sessionhistory.max_total_viewers": 0,  # Playwright loses a page that Back brings out of this cache
    "browser.download.folderList": 2,  # which means the folder below
    "browser.download.dir": str(FIREFOX_DOWNLOADS),
}
# The headless shell opens a page in a third of the time.
_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def launch(playwright):
    if FIREFOX:  # the channel has Playwright drive an ordinary Firefox, and not its own build
        path = shutil.which(FIREFOX)
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=_FIREFOX_SETTINGS
        )
    if not (path := next(filter(None, map(shutil.which, (os.environ.get("TEST_CHROMIUM", ""), *_CHROMIUMS))), None)):
        unavailable("the browser tests need Chromium: put it on PATH, or its path in TEST_CHROMIUM")
    return playwright.chromium.launch(executable_path=path, args=_QUIET)


def not_in_firefox(why):
    if FIREFOX:
        pytest.skip(why)
