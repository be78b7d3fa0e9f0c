"""`tokenprism diff`."""

import json
import sys

import click

from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.cli.options import Given, home
from tokenprism.cli.output import NOT_OK, tell, write_lines
from tokenprism.errors import TokenprismError
from tokenprism.library.calls import load
from tokenprism.library.diffs import Diff, PromptDiff, diff, diff_prompts
from tokenprism.reading.chat_shapes import Json
from tokenprism.reading.pasted_chat import read_pasted


@click.command("diff")
@click.argument("a")
@click.argument("b", required=False)
@click.option("--transformers", is_flag=True, help="In place of B: A as transformers' AutoTokenizer reads it.")
@click.option("--text", help="A text of yours to try as well.")
@click.option("--file", metavar="PATH", help="The same, from a file.")
@click.option("--prompts", is_flag=True, help="A and B are files of text. Say where their tokens part.")
@click.option("--chat", is_flag=True, help="The same, for two requests with messages.")
@click.option("-t", "--tokenizer", "names", multiple=True, metavar="NAME", help="For two prompts. Repeatable.")
@click.option("--encoding", default="utf-8", help="Of files that have no byte-order mark. [default: utf-8]")
@click.option("--json", "as_json", is_flag=True, help="Print the API's answer.")
@home
def command(
    a: str,
    b: str | None,
    transformers: bool,
    text: str | None,
    file: str | None,
    prompts: bool,
    chat: bool,
    names: tuple[str, ...],
    encoding: str,
    as_json: bool,
) -> int:
    """Say whether two tokenizers agree, or where two prompts part. The exit status is 1 if they differ.

    A and B are each a name, a file, a folder, or a Hugging Face id.

    \b
      tokenprism diff ./my-model model-q4.gguf
      tokenprism diff smollm2 --transformers
      tokenprism diff --prompts -t gpt-4o before.txt after.txt
      tokenprism diff --chat -t tekken first.json second.json
    """

    def read(path: str) -> str:
        return Given((path,), None, (), encoding).one_text()

    def prompt(path: str) -> str | Json:
        asked, uncounted = read_pasted(read(path), limited=False) if chat else (read(path), [])
        tell(*(f"{path}: {note}" for note in uncounted))
        return asked

    result: Diff | PromptDiff
    if (b is None) != transformers:
        raise TokenprismError("Give two things to compare, or one tokenizer and --transformers.")
    if b and (prompts or chat):
        result = diff_prompts(prompt(a), prompt(b), Given((), None, names, encoding).tokenizers(DEFAULTS))
    elif names or prompts or chat:
        raise TokenprismError("-t goes with --prompts or --chat, and those take two files.")
    else:
        own_text = (text or "") + (read(file) if file else "")
        result = diff(a, b or load(a, as_transformers=True), text=own_text)
    if as_json:
        write_lines([json.dumps(result.to_dict())])
    else:
        sys.stdout.buffer.write(f"{result}\n".encode())  # its only control characters are its own colours
    return 0 if result.same else NOT_OK
