"""`tokenprism show`."""

import sys
from typing import Any

import click

from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.cli.options import Given, ends_and_special, text_and_tokenizers
from tokenprism.cli.output import tell
from tokenprism.library.calls import compare
from tokenprism.reading.pasted_chat import read_pasted
from tokenprism.render.terminal import Screen, terminal_lines
from tokenprism.render.view import ComparisonView, Look


@click.command("show")
@text_and_tokenizers(default=", ".join(DEFAULTS))
@ends_and_special
@click.option("--ids", is_flag=True, help="Write each token's ID under it.")
@click.option("--differences", is_flag=True, help="Quiet the tokens that all the tokenizers share.")
@click.option("--chat", is_flag=True, help="The input is a request with messages. Show its prompt.")
@click.option("--trained", is_flag=True, help="With --chat: quiet all but the tokens that are trained on.")
@click.option("--color/--no-color", default=None, help="[default: on a terminal, unless NO_COLOR is set]")
def command(
    given: Given, ids: bool, differences: bool, chat: bool, trained: bool, color: bool | None, **options: Any
) -> None:
    """Draw a text's tokens, in several tokenizers side by side.

    ⟨E9 A6⟩ is bytes that aren't text alone. {+a+} is what a tokenizer inserts, and [-a-] what it drops.

    \b
      tokenprism show --text "The treaty of 馬關" --ids
      tokenprism show -t gpt2 -t t5 notes.txt
      tokenprism show --color notes.txt | less -R
    """
    text = given.one_text()
    asked, uncounted = read_pasted(text, limited=False) if chat else (text, [])
    results = compare(asked, given.tokenizers(DEFAULTS), **options)
    view = ComparisonView(results.comparison(), Look(ids=ids, differences=differences, trained=trained))
    screen = Screen.of_standard_output()
    if color is not None:
        screen = Screen(screen.width, color)
    for line in terminal_lines(view, map(view.visible, view.all_rows()), screen):
        sys.stdout.buffer.write(f"{line}\n".encode())  # its only control characters are its own colours
    sys.stdout.flush()
    tell(*uncounted, *(f"{column.title}: {note}" for column in view.comparison.columns for note in column.notes))
