"""`tokenprism count`."""

import json

import click

from tokenprism.cli.options import Given, ends_and_special, text_and_tokenizers
from tokenprism.cli.output import NOT_OK, progress, tell, write, write_lines
from tokenprism.errors import TokenprismError
from tokenprism.library.counts import count_chats, count_texts
from tokenprism.phrases import clip
from tokenprism.render.count_table import count_csv, count_table


@click.command("count")
@text_and_tokenizers()
@ends_and_special
@click.option("--chat", is_flag=True, help="Each input is a request with messages. Count its prompt.")
@click.option("--max", "most", type=click.IntRange(0), metavar="N", help="Exit with 1 if a total is over this.")
@click.option("--price", type=click.FloatRange(0, 1e9), metavar="DOLLARS", help="Of a million tokens.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def command(
    given: Given, chat: bool, most: int | None, price: float | None, as_json: bool, as_csv: bool, **options: bool
) -> int:
    """Count the tokens of files, folders or standard input.

    In a folder, what git ignores is left out, and files that aren't text are skipped and named.

    \b
      echo -n "Hello world" | tokenprism count
      tokenprism count -t gpt-4o -t llama3 src/ README.md
      tokenprism count --max 8000 prompt.txt
      tokenprism count --chat -t llama-3.1 request.json
    """
    if as_json and as_csv:
        raise TokenprismError("Give either --json or --csv.")
    (sources, skipped), tokenizers = given.sources(), given.tokenizers()
    if chat:
        counts = count_chats(sources, skipped, tokenizers, options["parse_special"])
    else:
        with progress("Counting", len(tokenizers) * sum(source.size for source in sources)) as advance:
            counts = count_texts(sources, skipped, tokenizers, advance=advance, **options)
    totals = counts.totals
    if as_json:
        costs = {} if price is None else {"cost": {name: total * price / 1e6 for name, total in totals.items()}}
        write_lines([json.dumps(counts.to_dict() | costs)])
    elif as_csv:
        write(count_csv(counts.files, counts.names))
    elif len(sources) == len(totals) == 1 and not sources[0].is_from_folder and price is None:
        write_lines(map(str, totals.values()))
    else:
        write_lines(count_table(counts.files, totals, price))
    tell(*(f"Skipped {clip(path, 4096)}: {reason}" for path, reason in counts.skipped), *counts.notes)
    over = {name: total - most for name, total in totals.items() if most is not None and total > most}
    tell(*(f"{name} is {excess:,} over the limit of {most:,}." for name, excess in over.items()))
    return NOT_OK if over else 0
