"""`tokenprism list`."""

import click

from tokenprism.catalog.catalog import Catalog, Entry
from tokenprism.cli.options import home
from tokenprism.settings import Settings


@click.command("list")
@home
def command() -> None:
    """Print the catalogue, and what is on this machine.

    \b
      tokenprism list
    """
    settings = Settings()
    rows = [("NAME", "HERE", "FORMAT", "FROM")]
    for entry in Catalog(settings).entries():
        rows.append((entry.name, _whether_here(entry), entry.format or "", entry.problem or entry.origin))
    width = max(len(row[0]) for row in rows)
    for name, here, file_format, origin in rows:
        print(f"{name:{width}}  {here:12}  {file_format:14}  {origin}")
    print(f"\nDownloads and your own tokenizers are in {settings.home}")


def _whether_here(entry: Entry) -> str:
    if entry.own:
        return "damaged" if entry.problem else "yours"
    return "yes" if entry.available else "on first use"
