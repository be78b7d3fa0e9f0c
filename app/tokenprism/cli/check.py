"""`tokenprism check`."""

from collections.abc import Iterator
from dataclasses import replace

import click
import msgspec

from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.manifest import Manifest
from tokenprism.cli.options import for_rank_files, home
from tokenprism.cli.output import NOT_OK, tell, write_lines
from tokenprism.formats.problems import Problem
from tokenprism.settings import Settings
from tokenprism.workshop.fetching import find_source
from tokenprism.workshop.workshop import Workshop


@click.command("check")
@click.argument("source")
@for_rank_files
@click.option("--json", "as_json", is_flag=True, help="Print the API's answer.")
@home
def command(source: str, pattern: str, special: tuple[str, ...], as_json: bool) -> int:
    """Say what will go wrong with a tokenizer. Nothing is stored.

    SOURCE is a name, a file, a folder, or a Hugging Face id. The exit status is 1 if there is an error or a warning.

    \b
      tokenprism check ./my-model
      tokenprism check tiny.tiktoken --pattern cl100k
    """
    catalog = Catalog(Settings())
    found, workshop = find_source(catalog, source), Workshop(catalog)
    if isinstance(found, Manifest):
        problems = workshop.check_stored(found.name).problems
    else:
        problems = workshop.check(replace(found, pattern=pattern, special="\n".join(special)))
    write_lines([msgspec.json.encode({"problems": problems}).decode()] if as_json else problem_lines(problems))
    if not problems:
        tell("No problems found.")
    return NOT_OK if any(problem.severity != "remark" for problem in problems) else 0


def problem_lines(problems: list[Problem]) -> Iterator[str]:
    for problem in problems:
        yield f"{problem.severity}: {problem.message}" + (f" Try {problem.example!r}." if problem.example else "")
