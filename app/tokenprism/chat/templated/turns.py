"""Learn from a few made-up chats how a template opens and ends a reply.

Rendering every prefix of the real chat would take quadratic time, and would find nothing where earlier turns change
as a chat grows. With Qwen3's template, `enable_thinking` off, and U and A for the two texts:

    asked       …U<|im_end|>⏎<|im_start|>assistant⏎<think>⏎⏎</think>⏎⏎
    finished    …U<|im_end|>⏎<|im_start|>assistant⏎<think>⏎⏎</think>⏎⏎A<|im_end|>⏎
    earlier     …U<|im_end|>⏎<|im_start|>assistant⏎A<|im_end|>⏎<|im_start|>user⏎…

Every reply follows the header `<|im_start|>assistant⏎`. The generation prompt goes on with the empty thought, which
only some replies have. A reply ends with `<|im_end|>`. And since "earlier" doesn't begin with "finished", the template
is not prefix-preserving.
"""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from tokenprism.chat.templated.passing import ChatTemplate
from tokenprism.chat.templated.twin import ANY_MARK, MarkedTwin, text_mark
from tokenprism.reading.chat_shapes import Json
from tokenprism.reading.conversation import SYSTEM_ROLES, Conversation, conversation

_MARKER = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")
_UNIT = re.compile(rf"{_MARKER.pattern}|\w+|.", re.DOTALL)  # texts are compared by these, so that no marker is cut

_CALL_ID = "CallId000"  # Mistral's templates want nine characters
_SYSTEM, _USER = {"role": "system", "content": "-"}, {"role": "user", "content": "-"}
_CALL: Json = {"role": "assistant", "tool_calls": [{"id": _CALL_ID, "function": {"name": "f", "arguments": "{}"}}]}
_RESULT = {"role": "tool", "content": "-", "tool_call_id": _CALL_ID}
_TOOL = {"name": "f", "description": "-", "parameters": {"type": "object", "properties": {}}}


class Opening(NamedTuple):
    header: str  # what every reply follows
    rest: str  # of the generation prompt


@dataclass(frozen=True)
class Turns:
    """None and the empty list stand for what couldn't be learned."""

    after_user: Opening | None
    after_result: Opening | None
    text_ends: list[str]  # each way in which a reply may end. An empty string means that it just stops.
    call_ends: list[str]
    keeps_prefix: bool
    thinks: bool  # without being told to


class _Traits(NamedTuple):
    """What the made-up chats share with the real one, since a template's turns may depend on it."""

    has_system: bool
    has_tools: bool
    has_calls: bool
    has_reasoning: bool
    variables: str  # as JSON


def turns_of(template: ChatTemplate, chat: Conversation) -> Turns:
    traits = _Traits(
        chat.messages[0].role in SYSTEM_ROLES,
        bool(chat.tools),
        any(message.calls or message.role == "tool" for message in chat.messages),
        any(message.reasoning for message in chat.messages),
        json.dumps(chat.variables),
    )
    return _learn(template.source, tuple(template.tokens.items()), traits)


@lru_cache(64)
def _learn(source: str, tokens: tuple[tuple[str, str], ...], traits: _Traits) -> Turns:
    trials = _Trials(ChatTemplate(source, dict(tokens)), traits)
    reply: Json = {"role": "assistant", "content": "-", **({"reasoning_content": "-"} if traits.has_reasoning else {})}
    start = [_SYSTEM, _USER] if traits.has_system else [_USER]
    answers: list[list[Json]] = [[reply], [reply, _USER], *([[_CALL], [_CALL, _RESULT]] if traits.has_calls else [])]
    return Turns(
        trials.opening(start, answers),
        trials.opening([*start, _CALL, _RESULT], answers) if traits.has_calls else None,
        trials.ends(start, reply, _USER),
        trials.ends(start, _CALL, _RESULT) if traits.has_calls else [],
        trials.keeps_prefix(start, reply, _USER)
        and (not traits.has_calls or trials.keeps_prefix(start, _CALL, _RESULT)),
        trials.render(start, asks=True) == trials.render(start, asks=True, enable_thinking=True),
    )


class _Trials:
    def __init__(self, template: ChatTemplate, traits: _Traits) -> None:
        self._template, self._traits = template, traits

    def render(self, messages: list[Json], asks: bool = False, **variables: bool) -> str:
        """With a mark for each text. Empty if the template refuses."""
        tools = [_TOOL] if self._traits.has_tools else []
        chat = conversation(messages, tools, asks, False, json.loads(self._traits.variables) | variables)
        return next(self._template.fits(MarkedTwin(chat))).twin_text

    def opening(self, before: list[Json], answers: list[list[Json]]) -> Opening | None:
        def after_last_text(messages: list[Json], asks: bool = False) -> str:
            return self.render(messages, asks).partition(text_mark(len(before) - 1))[2]

        asked = after_last_text(before, asks=True)
        always = _common_start([asked, *filter(None, (after_last_text(before + answer) for answer in answers))])
        closing = _common_start([always, after_last_text(before)])
        header = always[len(closing) :]
        if not header.strip():  # as in Mistral's: a reply follows the token that ends the turn before it
            header = ANY_MARK.split(always)[-1].rpartition(_CALL_ID)[2]
            header = header[first.start() :] if (first := _MARKER.search(header)) else header
        rest = asked[len(always) :]
        if rest and "\n" in header.strip():  # half a line of the generation prompt belongs to the reply
            header, rest = header[: header.rindex("\n") + 1], header.rpartition("\n")[2] + rest
        return Opening(header, rest) if header else None

    def ends(self, before: list[Json], reply: Json, following: Json) -> list[str]:
        finished, earlier = self._closings(before, reply, following)
        if finished is None:
            return []
        if earlier is None:
            return [_last_marker(finished)]
        if shared := _common_start([finished, earlier]).strip():
            return [_last_marker(shared)]
        if not finished.strip():
            return [""]
        # As in gpt-oss, where the last reply ends with another token than an earlier one.
        return [first[0] if (first := _MARKER.search(closing)) else "" for closing in (finished, earlier)]

    def _closings(self, before: list[Json], reply: Json, following: Json) -> tuple[str | None, str | None]:
        """What follows a reply's own text, when it is the last message and when another comes after it."""
        finished, earlier = self.render([*before, reply]), self.render([*before, reply, following])
        own_marks = ANY_MARK.findall(finished)
        if not own_marks or own_marks[-1] in self.render(before):
            return None, None  # the template leaves this reply out
        closing = finished.rpartition(own_marks[-1])[2]
        # Some templates open the next reply whether or not that is asked for.
        after_user = ANY_MARK.split(self.render(before))[-1]
        if len(_MARKER.findall(after_user)) > 1 and self.render(before, asks=True).endswith(after_user):
            closing = closing.removesuffix(_MARKER.split(after_user, maxsplit=1)[1])
        up_to_next = earlier.partition(text_mark(len(before) + 1))[0]
        return closing, up_to_next.rpartition(own_marks[-1])[2] if own_marks[-1] in up_to_next else None

    def keeps_prefix(self, before: list[Json], reply: Json, following: Json) -> bool:
        finished, earlier = self.render([*before, reply]), self.render([*before, reply, following])
        own_text = finished[: len(finished) - len(ANY_MARK.split(finished)[-1])]
        return not earlier or (earlier.startswith(own_text) and len(self.ends(before, reply, following)) < 2)


def _common_start(texts: list[str]) -> str:
    """['<|user|>Hi', '<|user|>Ho', '<|user|>H'] -> '<|user|>'"""
    columns = zip(*map(_UNIT.findall, texts), strict=False)
    return "".join(units[0] for units in takewhile(lambda units: len(set(units)) == 1, columns))


def _last_marker(closing: str) -> str:
    """Or failing that, its last word or sign."""
    return str((_MARKER.findall(closing) or _UNIT.findall(closing.strip()) or [""])[-1])
