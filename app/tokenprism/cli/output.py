"""Results go to standard output, and notes and progress to standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from tokenprism.limits import MB
from tokenprism.steps import Step, Watcher

NOT_OK, ERROR = 1, 2  # exit statuses
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_WORTH_A_BAR = 4 * MB


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def write(text: str) -> None:
    """Exactly, as UTF-8 and with its own line ends. Only a terminal is spared the characters that would command it."""
    sys.stdout.buffer.write((_harmless(text) if sys.stdout.isatty() else text).encode(errors="backslashreplace"))


def write_lines(lines: Iterable[str]) -> None:
    for line in lines:
        write(f"{line}\n")


def tell(*notes: str) -> None:
    for note in notes:
        print(_harmless(note), file=sys.stderr)


@contextmanager
def progress(doing: str, total_bytes: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each number of bytes done. A bar shows only on a terminal."""
    if total_bytes < _WORTH_A_BAR or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total_bytes)
        yield lambda size: bar.advance(task, size)


@contextmanager
def steps() -> Iterator[Watcher]:
    """The same for a job that reports its steps. The bar shows from the first that isn't also the last."""
    with ExitStack() as stack:
        advance, shown = None, 0

        def watcher(step: Step | None) -> None:
            nonlocal advance, shown
            if step and step.share is not None and step.share < 1:
                advance = advance or stack.enter_context(progress("Counting", _WORTH_A_BAR))
                advance((done := int(step.share * _WORTH_A_BAR)) - shown)
                shown = done

        yield watcher
