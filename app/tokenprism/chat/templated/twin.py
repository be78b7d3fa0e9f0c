"""A twin of a chat with marks in place of its text. Rendered, it shows what a template does with each part."""

import json
import re
import secrets
from collections.abc import Collection
from dataclasses import replace

from tokenprism.chat.prompt import Content
from tokenprism.phrases import clip
from tokenprism.reading.chat_shapes import Json
from tokenprism.reading.conversation import REASONING_FIELDS, UNWRITTEN_FIELDS, Conversation, Message, ToolCall

NONCE = f"z{secrets.token_hex(6)}z"  # begins every mark, so that no user's text is taken for one
ANY_MARK = re.compile(rf"{NONCE}\w*?z")
_TEXT_MARK = re.compile(rf"{NONCE}(\d+)z")
_ARGUMENT = f"{NONCE}az"
_ARGUMENTS = json.dumps({_ARGUMENT: _ARGUMENT})
_LEAD = 12  # characters of the template that identify where a message's text starts
_UNMARKED = ("role", "content", "tool_calls", "tool_call_id", *UNWRITTEN_FIELDS)
_CALLS = "tool calls"


def text_mark(index: int) -> str:
    return f"{NONCE}{index}z"


class MarkedTwin:
    def __init__(self, original: Conversation) -> None:
        self.original = original
        self._marks: dict[str, str] = {}  # what is marked, and its mark
        tools = [self._renamed(tool, "the tools") for tool in original.tools]
        messages = [self._marked_message(i, message) for i, message in enumerate(original.messages)]
        self.chat = replace(original, messages=messages, tools=tools)

    def _mark(self, what: str) -> str:
        return self._marks.setdefault(what, f"{NONCE}p{len(self._marks)}z")

    def _renamed(self, item: Json, what: str) -> Json:
        return {**item, "function": {**item["function"], "name": self._mark(what)}}

    def _marked_message(self, i: int, message: Message) -> Message:
        raw = dict(message.raw)
        for name, value in message.raw.items():
            if isinstance(value, str | dict) and value and name not in _UNMARKED and message.role != "tool":
                mark = self._mark("reasoning" if name in REASONING_FIELDS else f"`{clip(name)}`")
                raw[name] = mark if isinstance(value, str) else {**value, "name": mark}
        calls = [ToolCall(call.id, self._mark(_CALLS), _ARGUMENTS) for call in message.calls]
        return Message(message.role, [part and text_mark(i) for part in message.parts], calls, raw)

    def faults(self, rendered: str) -> int:
        """How many things went wrong: a text or a call is missing, or a part is written with its braces."""
        written = {match[0] for match in ANY_MARK.finditer(rendered)}
        wanted = {message.parts[0] for message in self.chat.messages if message.parts and message.parts[0]}
        if _CALLS in self._marks:
            wanted |= {self._marks[_CALLS], _ARGUMENT}
        return len(wanted - written) + any(f"text{quote}: {quote}{NONCE}" in rendered for quote in "'\"")

    def leads(self, rendered: str) -> list[tuple[bytes, ...]]:
        """What the template writes just before each message's text."""
        leads: dict[int, list[bytes]] = {}
        for match in _TEXT_MARK.finditer(rendered):
            before = ANY_MARK.split(rendered[max(match.start() - 4 * _LEAD, 0) : match.start()])[-1]
            if before or int(match[1]) not in leads:  # else it is a part that follows another directly
                leads.setdefault(int(match[1]), []).append(before[-_LEAD:].encode())
        return [tuple(leads.get(i, [b""])) for i in range(len(self.chat.messages))]

    def closers(self, rendered: str, markers: Collection[str]) -> list[bytes]:
        """The markers that it writes just after one."""
        after = {rendered[match.end() : match.end() + 40].lstrip(" \n") for match in _TEXT_MARK.finditer(rendered)}
        return [marker.encode() for marker in markers if any(rest.startswith(marker) for rest in after)]

    def omission(self, rendered: str) -> str | None:
        absent = [what for what, mark in self._marks.items() if rendered and mark not in rendered]
        return f"This template leaves out {' and '.join(absent)}, which the model would not see." if absent else None

    def left_out(self, rendered: str, contents: list[Content]) -> list[str]:
        notes = list(filter(None, [self.omission(rendered)]))
        found = {content.message for content in contents}
        if missing := [str(i + 1) for i, m in enumerate(self.original.messages) if m.text.strip() and i not in found]:
            notes.append(f"This template rewrites, moves or leaves out the text of message {', '.join(missing[:10])}.")
        return notes
