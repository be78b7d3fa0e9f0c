"""Run a template on a chat, and work out where each message and reply lies. On a server, this is sandboxed."""

import re
from dataclasses import dataclass, replace
from typing import Any

from tokenprism.chat.locating import locate, section_bounds
from tokenprism.chat.markers import finder
from tokenprism.chat.prompt import Content, Span
from tokenprism.chat.templated.jinja import GENERATION_MARKS, marks_generation, run_template, variables_of
from tokenprism.chat.templated.passing import ChatTemplate, Fit, Form
from tokenprism.chat.templated.replies import find_replies
from tokenprism.chat.templated.turns import turns_of
from tokenprism.chat.templated.twin import NONCE, MarkedTwin
from tokenprism.chat.training import OPENS_DIFFERENTLY, REWRITES_EARLIER_TURNS
from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.conversation import Conversation

_REPLY_STARTS, _REPLY_ENDS, _LEFT_OPEN = f"{NONCE}sz", f"{NONCE}ez", f"{NONCE}oz"
_STAND_IN = re.compile(rf"{NONCE}h([0-9a-f]+)z")


@dataclass(frozen=True)
class Layout:
    """Its spans count bytes."""

    source: bytes
    as_text: list[Span]  # the markers that were typed, and that stay text
    contents: list[Content]
    bounds: list[int]
    replies: list[Span] | None
    notes: list[str]
    thinks: bool | None
    omission: str | None  # the note on tools, calls or reasoning that the template leaves out
    form: Form
    leads: list[tuple[bytes, ...]]  # what the template writes just before each message's text


def lay_out(template: ChatTemplate, chat: Conversation, markers: frozenset[str], hides_markers: bool) -> Layout:
    writer = _Writer(template, chat, markers if hides_markers else frozenset())
    twin = MarkedTwin(chat)
    (form, twin_text), text = writer.first_that_works(twin)
    source, as_text = _restored(text)
    contents = locate(source, chat, leads := twin.leads(twin_text))
    bounds = section_bounds(source, len(chat.messages), contents, twin.closers(twin_text, markers))
    notes = twin.left_out(twin_text, contents)
    reads = variables_of(template.source)
    if unread := [f"`{clip(name)}`" for name in chat.variables if name not in reads]:
        notes.append(f"This template doesn't read {' or '.join(unread[:10])}.")
    thinks, replies = None, None
    if "enable_thinking" in reads:
        thinks = turns_of(template, chat).thinks
    if chat.replies:
        turns = turns_of(template, chat)
        found = find_replies(source, chat, contents, turns)
        replies = writer.marked_replies(form, source) if marks_generation(template.source) else found and found.spans
        if not turns.keeps_prefix:
            notes.append(REWRITES_EARLIER_TURNS)
        if found and not found.open_as_asked:
            notes.append(OPENS_DIFFERENTLY)
    return Layout(source, as_text, contents, bounds, replies, notes, thinks, twin.omission(twin_text), form, leads)


class _Writer:
    def __init__(self, template: ChatTemplate, chat: Conversation, hidden: frozenset[str]) -> None:
        self._template, self._chat, self._hidden = template, chat, hidden

    def first_that_works(self, twin: MarkedTwin) -> tuple[Fit, str]:
        errors = []
        for fit in self._template.fits(twin):
            try:
                return fit, self._write(fit.form)
            except TokenprismError as error:
                errors.append(error)
                if fit.twin_text:  # the form is right, so another would only hide what is wrong
                    break
        raise errors[0]

    def marked_replies(self, form: Form, source: bytes) -> list[Span] | None:
        """What its {% generation %} blocks wrote."""
        marked, _ = _restored(self._write(form, {GENERATION_MARKS: (_REPLY_STARTS, _REPLY_ENDS)}))
        first, *blocks = marked.split(_REPLY_STARTS.encode())
        spans, pieces, at = [], [first], len(first)
        for block in blocks:
            reply, is_closed, rest = block.partition(_REPLY_ENDS.encode())
            if reply and is_closed:
                spans.append((at, at + len(reply)))
            pieces += reply, rest
            at += len(reply) + len(rest)
        return spans if spans and b"".join(pieces) == source else None

    def _write(self, form: Form, extra: dict[str, Any] | None = None) -> str:
        chat = _with_open_end(self._chat) if self._chat.continues else self._chat
        variables = self._template.variables(chat, form)
        if self._hidden:
            variables |= {name: self._hide(variables[name]) for name in ("messages", "tools", *chat.variables)}
        text = run_template(self._template.source, variables | (extra or {}), chat.room)
        return _cut_at_open_end(text) if chat.continues else text

    def _hide(self, value: Any) -> Any:
        """Put a stand-in for each marker, so that the template's own can be told from the user's."""
        if isinstance(value, dict):
            return {self._hide(name): self._hide(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._hide, value))
        if not isinstance(value, str):
            return value
        parts = finder(self._hidden).split(value)
        return "".join(text if found is None else f"{NONCE}h{text.encode().hex()}z" for text, found in parts)


def _restored(text: str) -> tuple[bytes, list[Span]]:
    """With the markers back in place of their stand-ins, and where those are."""
    source, spans = bytearray(), []
    for i, piece in enumerate(_STAND_IN.split(text)):
        is_marker, start = i % 2, len(source)
        source += bytes.fromhex(piece) if is_marker else piece.encode()
        if is_marker:
            spans.append((start, len(source)))
    return bytes(source), spans


def _with_open_end(chat: Conversation) -> Conversation:
    """As transformers does it: the prompt is cut at a mark, after which a space shows whether the template trims."""
    *earlier, last = chat.messages
    return replace(chat, messages=[*earlier, replace(last, parts=[*last.parts[:-1], f"{last.parts[-1]}{_LEFT_OPEN} "])])


def _cut_at_open_end(text: str) -> str:
    kept, mark, rest = text.rpartition(_LEFT_OPEN)
    if not mark:
        raise TokenprismError("This template leaves out the end of the last message, so that can't be continued.")
    return kept if rest.startswith(" ") else kept.rstrip()
