"""Real vocabularies, a real server and a real browser, shared by the whole run."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path

from tokenprism.catalog.catalog import Catalog
from tokenprism.core.errors import DownloadError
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
DOWNLOADED = {"gpt2", "gpt-neox", "bert-base-uncased", "t5", "xlm-roberta", "smollm2"}


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason} (nothing may skip in CI)")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def catalog():
    catalog = Catalog(Settings(home=user_cache_path("tokenprism-tests")))
    if folder := os.environ.get("TEST_VOCABULARIES"):
        for path in Path(folder).iterdir():
            catalog.adopt(path.read_bytes())
    yield catalog
    catalog.sandbox.close()


@pytest.fixture(scope="session")
def need(catalog):
    """need("gpt2") gives that tokenizer, or skips the test and says why."""

    def load(name):
        manifest = catalog.manifests[name]
        if name not in DOWNLOADED and not catalog.files.has(manifest.source):
            pytest.skip(f"{name} needs its file in the folder that TEST_VOCABULARIES names")
        try:
            if manifest.config:
                catalog.files.ensure(manifest.config, retry=False)
            return catalog.load(name, retry=False)
        except DownloadError as error:
            unavailable(str(error))

    return load
