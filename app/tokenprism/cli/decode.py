"""`tokenprism decode`."""

from dataclasses import replace
from pathlib import Path

import click

from tokenprism.cli.options import Given, text_and_tokenizers
from tokenprism.cli.output import tell, write
from tokenprism.core.vocabulary import IGNORED_LABEL
from tokenprism.phrases import counted
from tokenprism.reading.id_list import ids_of, read_paste


@click.command("decode")
@text_and_tokenizers()
@click.option("--choice", metavar="NAME", help="Which list, if the input has several.")
def command(given: Given, choice: str | None) -> None:
    """Print the text of some IDs, exactly and with no line end added.

    They may be a list, a printed tensor, a line of a log, a tokenizer's output or a list of pieces. A batch gives a
    line for each row.

    \b
      tokenprism decode 9906 11 1917
      tokenprism decode -t llama3 --text "input_ids: tensor([[9906, 11, 1917]])"
      tokenprism encode notes.txt | tokenprism decode
    """
    if given.paths and given.text is None and all(word.isdecimal() and not Path(word).exists() for word in given.paths):
        given = replace(given, paths=(), text=" ".join(given.paths))
    pasted, tokenizer = read_paste(given.one_text(), choice), given.one_tokenizer()
    pasted.check_choice(choice, "Name one with --choice.")
    rows = [ids_of(row, tokenizer.loaded.vocabulary) for row in pasted.rows]
    write("\n".join([tokenizer.decode(ids[ids != IGNORED_LABEL]) for ids in rows]))
    if masked := sum(int((ids == IGNORED_LABEL).sum()) for ids in rows):
        tell(f"Left out {counted(masked, 'masked position')}.")
    if pasted.skipped:
        tell(f"Read {', '.join(row.name for row in pasted.rows[:8])}, and skipped: {'; '.join(pasted.skipped)}.")
