"""`tokenprism add`."""

from dataclasses import dataclass, replace
from typing import Any

import click

from tokenprism.catalog import hub
from tokenprism.catalog.address import hub_address
from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.manifest import Manifest
from tokenprism.cli.check import problem_lines
from tokenprism.cli.options import for_rank_files, home
from tokenprism.cli.output import write_lines
from tokenprism.errors import TokenprismError
from tokenprism.settings import Settings
from tokenprism.workshop.fetching import find_source, from_hub
from tokenprism.workshop.upload import Upload
from tokenprism.workshop.workshop import Workshop


@dataclass(frozen=True)
class AddOptions:
    name: str | None = None
    pattern: str = ""
    special: str = ""
    repair: bool = False
    transformers: bool = False  # store its reading of the files, and not ours


@click.command("add")
@click.argument("source")
@click.option("--name", help="What to call it. [default: after the source]")
@for_rank_files
@click.option("--repair", is_flag=True, help="Add missing bytes and merges.")
@click.option("--transformers", is_flag=True, help="Store it as transformers' AutoTokenizer reads it.")
@home
def command(source: str, special: tuple[str, ...], **given: Any) -> None:
    """Download a tokenizer ahead of use, or store your own.

    SOURCE is a catalogue name, a file, a folder, or a Hugging Face id or address.

    \b
      tokenprism add gpt2
      tokenprism add ./my-model --name mine
      tokenprism add tiny.tiktoken --pattern cl100k --special "<|endoftext|>=300"
    """
    settings, options = Settings(), AddOptions(special="\n".join(special), **given)
    catalog, as_it_is = Catalog(settings), options == AddOptions()
    workshop = Workshop(catalog)
    hub.tune_downloads(settings.download_timeout)
    found = find_source(catalog, source)
    if isinstance(found, Manifest) and as_it_is:
        _make_ready(catalog, found)
    elif isinstance(found, Manifest) and "/" not in source:
        raise TokenprismError(
            f"{found.name} is already here, so it takes no options. Extend it in the Workshop instead."
        )
    else:
        upload = found if isinstance(found, Upload) else from_hub(hub_address(source), settings.download_timeout)
        if not (as_it_is and not upload.hub and _is_the_catalogues(catalog, upload)):
            _store(workshop, replace(upload, pattern=options.pattern, special=options.special), options)


def _make_ready(catalog: Catalog, manifest: Manifest) -> None:
    for file in filter(None, (manifest.source, manifest.config)):
        catalog.files.ensure(file)
    for note in manifest.notes:
        write_lines([f"note: {note}"])
    write_lines([f"{manifest.name} is ready to use."])


def _is_the_catalogues(catalog: Catalog, upload: Upload) -> bool:
    """Take in the files that the catalogue would download, and say whether that is all of them."""
    names, *others = [catalog.adopt(data) for _, data in upload.files]
    if names:
        write_lines([f"This is the catalogue's file for {' and '.join(names)}, now ready to use."])
    return bool(names) and all(others)


def _store(workshop: Workshop, upload: Upload, options: AddOptions) -> None:
    if options.transformers:
        stored = workshop.add_as_transformers(upload, options.name)
    else:
        stored = workshop.add(upload, options.name, repaired=options.repair)
    write_lines(problem_lines(stored.problems))
    if stored.differs_in_transformers:
        write_lines(["To store transformers' reading as a second tokenizer, run this again with --transformers."])
    if stored.additions:
        write_lines([f"The repair added {len(stored.additions):,} bytes and merges."])
    write_lines([f"Stored as {stored.entry.name}."])
