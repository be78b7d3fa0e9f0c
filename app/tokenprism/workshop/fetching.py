"""Gather a model's files from a path, from the Hub, or from a stored tokenizer."""

import io
import os
import re
import zipfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from tokenprism.catalog import hub
from tokenprism.catalog.address import HubAddress, hub_address
from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.manifest import CONFIG_FILE, Manifest
from tokenprism.catalog.progress import Progress
from tokenprism.errors import NotFoundError, TokenprismError
from tokenprism.formats.gguf.metadata import MAGIC, read_metadata
from tokenprism.formats.problems import Problem
from tokenprism.limits import FILE_BYTES, check_size
from tokenprism.reading.folder import COMPANION_NAMES, MORE_TEMPLATES, VOCABULARY_NAMES
from tokenprism.workshop.upload import Upload

_FILE_ENDINGS = (".json", ".model", ".tiktoken", ".txt", ".gguf")
_NO_TOKENIZER = re.compile(r"mmproj|(?<!00001)-of-\d+\.gguf")  # an image projector, or a later part of a split model
_TEKKEN, _PIPELINE, _HALF, _MERGES = "tekken.json", "tokenizer.json", "vocab.json", "merges.txt"


def originals_of(catalog: Catalog, manifest: Manifest) -> Upload:
    """The files that a tokenizer was made from, with their configs."""
    if manifest.originals:
        with zipfile.ZipFile(io.BytesIO(catalog.files_of(manifest).read(manifest.originals))) as folder:
            return Upload([(name, folder.read(name)) for name in folder.namelist()], label=manifest.name)
    if manifest.hub:
        return replace(from_hub(hub_address(manifest.hub), catalog.files.timeout), label=manifest.name)
    raise TokenprismError(
        f"{manifest.title} didn't come with a config that names its class, so transformers has no reading of it. "
        "Add the model's folder or its Hugging Face id."
    )


def find_source(catalog: Catalog, source: str) -> Manifest | Upload:
    """What a word on the command line or in `load` means: a path, a known name, or a Hub id."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own methods raise on an odd name)
    is_folder = bool(source) and os.path.isdir(path)  # noqa: PTH112
    # A folder that holds no tokenizer, such as one with a model's code, doesn't hide the name that it shares.
    if os.path.isfile(path) or (is_folder and _vocabularies_in(path)):  # noqa: PTH113
        return from_path(path)
    try:
        return catalog.resolve(source)
    except NotFoundError as error:
        if is_folder:
            return from_path(path)
        if source.startswith((".", "/", "~")) or (path.suffix in _FILE_ENDINGS and "://" not in source):
            raise NotFoundError(f"There is no file or folder {source}.") from None
        if "/" not in source:
            raise NotFoundError(f"{error} No file has that name either.") from None
    return from_hub(hub_address(source), catalog.files.timeout)


def from_path(path: Path) -> Upload:
    """A folder, or a file. One with a usual name, such as tokenizer.json, brings the configs that lie beside it."""
    # Not resolve(): in Hugging Face's cache a file is a link to a blob, and its config is beside the link.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    if not path.is_dir() and path.name not in VOCABULARY_NAMES:
        return Upload([(path.name, _read(path))], label=path.stem)
    folder, vocabularies = (path, _vocabularies_in(path)) if path.is_dir() else (path.parent, [path.name])
    if not vocabularies:
        raise TokenprismError(f"{path} has none of these: {', '.join(VOCABULARY_NAMES)}, *.tiktoken, *.gguf.")
    templates = [f"{MORE_TEMPLATES}/{file.name}" for file in sorted(folder.glob(f"{MORE_TEMPLATES}/*.jinja"))]
    names = [*vocabularies, *_companions(vocabularies), *templates]
    return Upload([(name, _read(folder / name)) for name in names if (folder / name).is_file()], label=folder.name)


def _vocabularies_in(folder: Path) -> list[str]:
    others = [*folder.glob("*.tiktoken"), *folder.glob("tokenizer.model.v*")]
    others = others or [path for path in sorted(folder.glob("*.gguf")) if not _NO_TOKENIZER.search(path.name)]
    return _needed(name for name in VOCABULARY_NAMES if (folder / name).is_file()) or [path.name for path in others]


def _needed(present: Iterable[str]) -> list[str]:
    """The vocabulary that counts. Beside a Tekken file, also the tokenizer.json that transformers reads instead."""
    found: list[str] = []
    for name in present:
        if not found or name == _PIPELINE:
            found.append(name)
        if name != _TEKKEN:
            break
    return found


def _companions(vocabularies: list[str]) -> list[str]:
    return [name for name in COMPANION_NAMES if name != _MERGES or _HALF in vocabularies]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if file.peek(len(MAGIC)).startswith(MAGIC):
                return read_metadata(file).to_bytes()
            check_size(path.stat().st_size, FILE_BYTES, path.name)
            return file.read()
    except OSError as error:
        raise TokenprismError(f"{path} can't be read: {error.strerror}.") from None


def from_hub(address: HubAddress, timeout: float) -> Upload:
    """Only data files are fetched. They are asked for by name, which also works offline and through any mirror."""
    files: dict[str, bytes] = {}
    unanswered: dict[str, TokenprismError] = {}

    # Without the Hub, only what was cached before will do. What this call caches is no sign of a whole copy.
    was_cached = hub.has_cached(address, VOCABULARY_NAMES)

    def fetch(name: str) -> bool:
        try:
            files[name] = hub.read_file(address, name, Progress(f"{address}/{name}", hub.host(), timeout))
        except hub.MissingFileError:
            pass
        except hub.UnreachableError as error:
            if not was_cached:
                raise
            unanswered[name] = error
        return name in files

    if not (vocabularies := _needed(filter(fetch, VOCABULARY_NAMES))):
        raise NotFoundError(
            f"{address} doesn't exist, or has none of these (HTTP 404): {', '.join(VOCABULARY_NAMES)}. "
            "Check the address, which may need its subfolder."
        )
    names = [*_companions(vocabularies), *hub.names_in(address, MORE_TEMPLATES, beside=vocabularies[0])]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, names))
    problems = []
    if CONFIG_FILE in unanswered:
        message = f"{unanswered[CONFIG_FILE]} If the repository has that file, the tokens that it declares are missing."
        problems.append(Problem("not_cached", "warning", message))
    kept = [(name, files[name]) for name in (*vocabularies, *names) if name in files]
    return Upload(kept, label=address.repository, hub=address, problems=problems)
