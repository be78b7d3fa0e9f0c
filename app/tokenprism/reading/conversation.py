"""Messages and tools in OpenAI's shape, checked."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from tokenprism.errors import TokenprismError, library_errors
from tokenprism.limits import MESSAGES, TEXT_BYTES, utf8
from tokenprism.phrases import clip
from tokenprism.reading.chat_shapes import Json, from_request, openai_messages, openai_tool, parsed

SYSTEM_ROLES = ("system", "developer")
REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
UNWRITTEN_FIELDS = ("prefix", "weight")  # these say how a message is used, and are never part of a prompt
_ROLES = (*SYSTEM_ROLES, "user", "assistant", "tool")
_COMMON_FIELDS = ("role", "content", "tool_calls", "tool_call_id", *UNWRITTEN_FIELDS)


@dataclass(frozen=True)
class ToolCall:
    id: str | None
    name: str
    arguments: str  # JSON


@dataclass(frozen=True)
class Message:
    role: str
    parts: list[str]
    calls: list[ToolCall]
    raw: Json  # without the fields that were null

    @property
    def text(self) -> str:
        return "".join(self.parts)

    @property
    def reasoning(self) -> Any:
        return next((self.raw[name] for name in REASONING_FIELDS if name in self.raw), None)


@dataclass(frozen=True)
class Conversation:
    messages: list[Message]
    tools: list[Json]
    add_generation_prompt: bool = True
    continues: bool = False  # the last message is left open, for the model to go on with
    variables: Json = field(default_factory=dict)  # for a template
    room: int = TEXT_BYTES  # for its prompt, in bytes. A template that writes more is taken to have run away.

    @property
    def text_size(self) -> int:
        return sum(len(message.text.encode()) for message in self.messages)

    @property
    def replies(self) -> list[int]:
        """The indexes of the assistant's finished messages."""
        finished = self.messages[:-1] if self.continues else self.messages
        return [i for i, message in enumerate(finished) if message.role == "assistant"]

    def refuse_extras(self, who: str, takes: Collection[str] = ()) -> None:
        """Name a role or field that a fixed format has no place for. `takes` is the rarer fields that it has."""
        for number, message in enumerate(self.messages, 1):
            if message.role not in _ROLES:
                raise TokenprismError(
                    f"{who} has no role '{clip(message.role)}' (message {number}). Use: {', '.join(_ROLES)}."
                )
            for name, value in message.raw.items():
                names_its_call = name == "name" and message.role == "tool"
                if value and name not in _COMMON_FIELDS and name not in takes and not names_its_call:
                    raise TokenprismError(
                        f"{who} has no place for `{clip(name)}` (message {number}). Remove that field."
                    )


def conversation(
    messages: Any,
    tools: Any = None,
    add_generation_prompt: bool | None = None,
    continue_final_message: bool = False,
    chat_template_kwargs: Any = None,
    *,
    limited: bool = True,
) -> Conversation:
    """`messages` may also be a whole request. `limited` holds the chat to the server's limits on size."""
    if isinstance(messages, dict) and (request := from_request(messages))["messages"] is not None:
        messages, tools = request["messages"], tools or request["tools"]
        if add_generation_prompt is None:
            add_generation_prompt = request.get("add_generation_prompt")
        continue_final_message = continue_final_message or request.get("continue_final_message", False)
        chat_template_kwargs = chat_template_kwargs or request.get("chat_template_kwargs")
    if messages == []:
        raise TokenprismError("There are no messages. Add one.")
    if not isinstance(messages, list) or (limited and len(messages) > MESSAGES):
        raise TokenprismError(f"`messages` must be a list of 1 to {MESSAGES:,} messages.")
    with library_errors("The chat holds something that is not JSON"):
        checked = [_message(raw, number) for number, raw in enumerate(openai_messages(messages), 1)]
        tools, variables = _tools(tools), _variables(chat_template_kwargs)
        rest = [[{**message.raw, "content": None} for message in checked], tools, variables]
        everything = "".join(message.text for message in checked) + json.dumps(rest, ensure_ascii=False)
    size = len(utf8(everything, TEXT_BYTES if limited else None, "The chat"))
    continues = _continues(checked, continue_final_message, add_generation_prompt)
    opens_reply = add_generation_prompt is not False and not continues
    return Conversation(checked, tools, opens_reply, continues, variables, TEXT_BYTES + (0 if limited else 4 * size))


def _continues(messages: list[Message], is_asked: bool, add_generation_prompt: bool | None) -> bool:
    """transformers asks for this in the request, and Mistral with `prefix` on the message."""
    last = messages[-1]
    for number, message in enumerate(messages, 1):
        if message.raw.get("prefix") and (message is not last or message.role != "assistant"):
            raise TokenprismError(f"Message {number} has `prefix`, which is only for an assistant's last message.")
    if is_asked and add_generation_prompt:
        raise TokenprismError(
            "`continue_final_message` goes on with the last message, and `add_generation_prompt` opens a new one. "
            "Set only one of them."
        )
    continues = bool(is_asked or last.raw.get("prefix"))
    if continues and (last.calls or not last.parts):
        raise TokenprismError(f"Message {len(messages)} can't be continued, since it doesn't end in text.")
    return continues


def _tools(given: Any) -> list[Json]:
    if not isinstance(listed := parsed(given, "`tools`") or [], list):
        raise TokenprismError('`tools` must be a JSON list, such as [{"type": "function", "function": {"name": "f"}}].')
    tools = list(map(openai_tool, listed))
    for number, tool in enumerate(tools, 1):
        function = tool.get("function") if isinstance(tool, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise TokenprismError(
                f'Tool {number} can\'t be counted. Write it as {{"type": "function", "function": {{"name": …}}}}.'
            )
    return tools


def _variables(given: Any) -> Json:
    if not isinstance(variables := parsed(given, "`chat_template_kwargs`") or {}, dict):
        raise TokenprismError('`chat_template_kwargs` must be a JSON object, such as {"enable_thinking": false}.')
    for name in ("messages", "tools", "add_generation_prompt", "continue_final_message"):
        if name in variables:
            raise TokenprismError(f"`{name}` is a field of its own. Take it out of `chat_template_kwargs`.")
    return variables


def _message(raw: Any, number: int) -> Message:
    if not isinstance(raw, dict) or not isinstance(raw.get("role"), str):
        raise TokenprismError(f'Message {number} needs a role, as in {{"role": "user", "content": "Hi"}}.')
    content, calls = raw.get("content"), raw.get("tool_calls") or []
    if content is None and not calls and raw.keys().isdisjoint(REASONING_FIELDS):
        raise TokenprismError(f"Message {number} has neither `content` nor `tool_calls`.")
    if not isinstance(calls, list) or not all(isinstance(raw.get(key) or "", str) for key in ("name", "tool_call_id")):
        raise TokenprismError(
            f"In message {number}, `tool_calls` must be a list, and `name` and `tool_call_id` strings."
        )
    if calls and raw["role"] != "assistant":
        raise TokenprismError(f"Message {number} has `tool_calls`, which only an assistant makes.")
    listed = [] if content is None else content
    listed = listed if isinstance(listed, list) else [listed]
    parts = [_part(part, f"Part {i} of message {number}") for i, part in enumerate(listed, 1)]
    return Message(raw["role"], parts, [_call(call, number) for call in calls], raw)


def _part(part: Any, where: str) -> str:
    if isinstance(part, str):
        return part
    kind = part.get("type") if isinstance(part, dict) else type(part).__name__
    if kind in ("text", "input_text", "output_text") and isinstance(text := part.get("text"), str):
        return text
    raise TokenprismError(
        f"{where} is of type `{clip(str(kind))}`, which can't be counted. Remove it to count the text."
    )


def _call(call: Any, number: int) -> ToolCall:
    function = call.get("function") if isinstance(call, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise TokenprismError(f'A tool call in message {number} needs {{"function": {{"name": …, "arguments": …}}}}.')
    arguments = function.get("arguments", {})
    as_json = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(str(call["id"]) if call.get("id") else None, function["name"], as_json)
