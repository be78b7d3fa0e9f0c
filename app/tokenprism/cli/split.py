"""`tokenprism split`."""

import click

from tokenprism.cli.options import Given, ends_and_special, text_and_tokenizers
from tokenprism.cli.output import progress, tell, write
from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.sources import Skipped
from tokenprism.render.answers import parts_json


@click.command("split")
@text_and_tokenizers()
@ends_and_special
@click.option("--max", "most", type=int, required=True, metavar="N", help="The most tokens in a part.")
@click.option("--overlap", type=int, default=0, metavar="N", help="The most tokens to repeat from the part before.")
def command(given: Given, most: int, overlap: int, **options: bool) -> None:
    """Cut texts into parts that each fit a token limit, as JSON Lines.

    Each line has a part's `text`, its `start` and `end` in bytes, and its `count`. With several files it also has the
    `path`. Cuts prefer a paragraph, then a line, then a space.

    \b
      tokenprism split --max 512 book.txt
      tokenprism split --max 512 --overlap 64 -t bert-base-uncased docs/
    """
    (sources, skipped), tokenizer = given.sources(), given.one_tokenizer()
    with progress("Splitting", sum(source.size for source in sources)) as advance:
        for source in sources:
            try:
                data = source.text().encode()
            except TokenprismError as error:
                if not source.is_from_folder:
                    raise
                skipped.append(Skipped(source.path, str(error)))
                continue
            path = {"path": clip(source.path, 4096)} if len(sources) > 1 or source.is_from_folder else {}
            done = 0
            for part in tokenizer.split_spans(data, most, overlap, **options):
                write(next(parts_json(data, [part], **path)).decode())
                advance(part.end - done)
                done = part.end
    tell(*(f"Skipped {clip(path, 4096)}: {reason}" for path, reason in skipped))
