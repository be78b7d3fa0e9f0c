"""Real vocabularies, a real server and a real browser, shared by the whole run."""

import compileall
import gc
import os
from pathlib import Path
from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path
from playwright.sync_api import expect, sync_playwright

import tokenprism
from browsers import FIREFOX, launch, not_in_firefox
from makers import FROM_HUB
from mirror import Mirror
from servers import Server
from skipping import unavailable
from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.files import Patience
from tokenprism.errors import DownloadError
from tokenprism.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TEST_EXAMPLES", 120)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# These download from Hugging Face on the first run. The rest are used only if TEST_VOCABULARIES holds their files.
DOWNLOADED = {*FROM_HUB, "bert-base-cased", "bert-base-multilingual-cased", "roberta-base"}
ONE_TRY = Patience(retries=False)


def pytest_sessionstart():
    """The tests start hundreds of processes. Where Python is told to save no bytecode, each would compile it all."""
    compileall.compile_dir(Path(tokenprism.__file__).parent, quiet=1)


@pytest.fixture(autouse=True)
def spare_the_collector():
    """Or each of its rounds would walk every vocabulary that an earlier test loaded."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def catalog():
    catalog = Catalog(Settings(home=user_cache_path("tokenprism-tests"), tokenizer_megabytes=3000))
    if folder := os.environ.get("TEST_VOCABULARIES"):
        for path in Path(folder).iterdir():
            catalog.adopt(path.read_bytes())
    yield catalog
    catalog.close()


@pytest.fixture(scope="session")
def need(catalog):
    """need("gpt2") gives that tokenizer, or skips the test and says why."""

    def load(name):
        manifest = catalog.manifests[name]
        if name not in DOWNLOADED and not catalog.files.has(manifest.source):
            pytest.skip(f"{name} needs its file in the folder that TEST_VOCABULARIES names")
        try:
            if manifest.config:
                catalog.files.ensure(manifest.config, ONE_TRY)
            return catalog.load(name, ONE_TRY)
        except DownloadError as error:
            unavailable(str(error))

    return load


@pytest.fixture(scope="session")
def new_home(catalog, tmp_path_factory):
    """Makes a TOKENPRISM_HOME that shares the test run's downloads."""

    def make():
        home, downloads = tmp_path_factory.mktemp("home"), catalog.files.home / "downloads"
        downloads.mkdir(parents=True, exist_ok=True)
        (home / "downloads").symlink_to(downloads)
        return home

    return make


@pytest.fixture(scope="session")
def library_home(new_home):
    """The library's TOKENPRISM_HOME, in this process and in those that it starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKENPRISM_HOME", str(home := new_home()))
        yield home


@pytest.fixture(scope="session")
def server(new_home):
    with Server(new_home()) as server:
        yield server


@pytest.fixture
def mirror(tmp_path):
    with Mirror(tmp_path / "hub cache") as mirror:
        yield mirror
        mirror.release.set()
        mirror.shutdown()


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser, server):
    """visit("/", text="Hi") opens a page. A script error or a breach of the content policy fails the test."""
    contexts, faults = [], []

    def open_page(path="/", *, on=server, options=None, **query):
        if "java_script_enabled" in (options or {}):
            not_in_firefox("Playwright can't turn JavaScript off there")
        permissions = [] if FIREFOX else ["clipboard-read", "clipboard-write"]
        defaults = {"viewport": {"width": 1400, "height": 900}, "permissions": permissions}
        contexts.append(browser.new_context(**defaults | (options or {})))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto((path if "://" in path else on.url + path) + ("?" + urlencode(query, doseq=True) if query else ""))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
