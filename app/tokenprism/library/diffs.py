"""Whether two tokenizers agree, and where two prompts part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokenprism.analysis.diff.findings import Finding, Verdict
from tokenprism.analysis.diff.tokenizers import diff_tokenizers
from tokenprism.analysis.prompts import Parting, same_messages
from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.errors import naming
from tokenprism.library.calls import default_catalog, load, load_all
from tokenprism.library.tokenizer import Json, Tokenizer, bytes_of
from tokenprism.limits import MB
from tokenprism.reading.conversation import Conversation, conversation
from tokenprism.render.diffs import DiffView, diff_json, diff_lines, parting_json, parting_lines
from tokenprism.render.documents import notebook_html
from tokenprism.render.terminal import Screen
from tokenprism.sandbox import Runner
from tokenprism.steps import Watcher, ignore

Prompt = str | Conversation

_SECONDS, _SECONDS_PER_MB = 60, 15  # that a server's sandbox allows, on top of its usual deadline


@dataclass(frozen=True, repr=False)
class Diff:
    view: DiffView

    @property
    def same(self) -> bool:
        """Whether nothing was found to differ."""
        return self.view.is_same

    @property
    def verdict(self) -> Verdict:
        return self.view.outcome.verdict

    @property
    def findings(self) -> list[Finding]:
        return self.view.outcome.findings

    def to_dict(self) -> dict[str, Any]:
        """The API's answer."""
        return diff_json(self.view)

    def __repr__(self) -> str:
        return f"<Diff of {self.view.a.name} and {self.view.b.name}: {self.view.outcome.verdict}>"

    def __str__(self) -> str:
        return "\n".join(diff_lines(self.view, Screen.of_standard_output()))

    def _repr_html_(self) -> str:
        return notebook_html("diff/_tokenizers.html", "diff", view=self.view)


@dataclass(frozen=True, repr=False)
class PromptDiff:
    results: list[Parting]  # one for each tokenizer

    @property
    def same(self) -> bool:
        return all(parting.is_same for parting in self.results)

    def to_dict(self) -> dict[str, Any]:
        """The API's answer."""
        return {"results": list(map(parting_json, self.results))}

    def __repr__(self) -> str:
        return f"<PromptDiff: {', '.join(f'{each.shared:,} shared in {each.a.name}' for each in self.results)}>"

    def __str__(self) -> str:
        return "\n".join(parting_lines(self.results, Screen.of_standard_output()))

    def _repr_html_(self) -> str:
        return notebook_html("diff/_prompts.html", "diff", partings=self.results)


def diff(a: Any, b: Any, *, text: str = "") -> Diff:
    """Whether two tokenizers agree. Each is anything that `load` takes. `text` is tried along with our own."""
    return diff_of(load(a), load(b), text, default_catalog().jobs)


def diff_of(a: Tokenizer, b: Tokenizer, text: str, runner: Runner, watcher: Watcher = ignore) -> Diff:
    seconds = _SECONDS + _SECONDS_PER_MB * len(bytes_of(text, limit=None)) / MB
    outcome = runner.watch(watcher, seconds, diff_tokenizers, a.loaded, b.loaded, text)
    return Diff(DiffView(a.loaded, b.loaded, outcome))


def diff_prompts(
    a: str | Sequence[Json] | Json, b: str | Sequence[Json] | Json, tokenizers: Any = DEFAULTS
) -> PromptDiff:
    """How far two prompts have the same tokens. Each is a text, a list of messages, or a whole request."""
    first, second = (each if isinstance(each, str) else conversation(each, limited=False) for each in (a, b))
    return PromptDiff([parting_of(tokenizer, first, second) for tokenizer in load_all(tokenizers)])


def parting_of(tokenizer: Tokenizer, a: Prompt, b: Prompt) -> Parting:
    with naming(tokenizer.name):
        first, second = (tokenizer.tokenize(each) if isinstance(each, str) else tokenizer.chat(each) for each in (a, b))
    return Parting(first.column, second.column, same_messages(a, b))
