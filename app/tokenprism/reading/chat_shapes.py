"""Chats as other APIs and data sets write them, put into OpenAI's shape.

Whatever isn't recognized is passed on as it is, for conversation.py to say what is wrong with it.
"""

import json
from collections.abc import Iterator
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip

Json = dict[str, Any]

MESSAGE_FIELDS = ("messages", "conversations", "conversation", "input")  # where a request keeps its messages
_OPTIONS = ("add_generation_prompt", "continue_final_message", "chat_template_kwargs")
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "observation": "tool"}


def from_request(request: Json) -> Json:
    """A whole request, or a row of a data set, as the arguments of `conversation`."""
    messages = next((request[name] for name in MESSAGE_FIELDS if request.get(name) is not None), None)
    if isinstance(messages, str) and "messages" not in request and "input" in request:
        messages = [{"role": "user", "content": messages}]
    if (system := request.get("system") or request.get("instructions")) and isinstance(messages, list):
        messages = [{"role": "system", "content": system}, *messages]
    options = {name: request[name] for name in _OPTIONS if request.get(name) is not None}
    return {"messages": messages, "tools": request.get("tools") or request.get("functions"), **options}


def parsed(value: Any, what: str) -> Any:
    """Data sets keep nested fields as JSON in a string, and so does an editor until they parse."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value) if value.strip() else None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise TokenprismError(f"The JSON in {what} is broken at {place}: {error.msg.removesuffix(' at')}.") from None
    except (ValueError, RecursionError):
        raise TokenprismError(f"The JSON in {what} is nested too deeply, or has a huge number.") from None


def openai_tool(tool: Any) -> Any:
    """{"name": "f", "input_schema": {…}} -> {"type": "function", "function": {"name": "f", "parameters": {…}}}"""
    if not isinstance(tool, dict) or "function" in tool or tool.get("type") not in (None, "function", "custom"):
        return tool
    fields = {"parameters" if name == "input_schema" else name: value for name, value in tool.items()}
    function = {name: value for name, value in fields.items() if name not in ("type", "cache_control")}
    return {"type": "function", "function": function}


def openai_messages(items: list[Any]) -> list[Any]:
    messages: list[Any] = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            messages.append(item)
        elif "from" in item and "role" not in item:
            messages.append(_from_sharegpt(item, number))
        elif "role" not in item and "type" in item:
            _add_response_item(messages, item, number)
        else:
            messages += _from_message(item, number)
    _pair_calls([message for message in messages if isinstance(message, dict)])
    return messages


def _from_sharegpt(turn: Json, number: int) -> Json:
    role, text = str(turn["from"]), turn.get("value")
    if role == "function_call":
        calls = parsed(text, f"the call of message {number}")
        return {"role": "assistant", "tool_calls": list(map(_call, calls if isinstance(calls, list) else [calls]))}
    weight = {"weight": turn["weight"]} if turn.get("weight") is not None else {}
    return {"role": _SHAREGPT_ROLES.get(role, role), "content": text, **weight}


def _add_response_item(messages: list[Any], item: Json, number: int) -> None:
    """The Responses API lists a turn's reasoning and each of its calls as items of their own."""
    if item["type"] == "function_call_output":
        messages.append({"role": "tool", "content": item.get("output"), "tool_call_id": item.get("call_id")})
    elif item["type"] == "function_call":
        if not (messages and isinstance(messages[-1], dict) and messages[-1].get("role") == "assistant"):
            messages.append({"role": "assistant"})
        call = _call({"id": item.get("call_id"), "name": item.get("name"), "arguments": item.get("arguments")})
        messages[-1]["tool_calls"] = [*messages[-1].get("tool_calls", ()), call]
    else:
        raise TokenprismError(
            f"Item {number} is of type `{clip(str(item['type']))}`, which can't be counted. Remove it."
        )


def _from_message(given: Json, number: int) -> Iterator[Json]:
    message = {name: value for name, value in given.items() if value is not None}
    if message.get("type") == "message":  # of the Responses API, which also gives it an ID and a status
        message = {name: message[name] for name in ("role", "content") if name in message}
    if message.get("role") == "function":
        message["role"] = "tool"
    if "function_call" in message:
        message["tool_calls"] = [message.pop("function_call")]
    if calls := parsed(message.pop("tool_calls", None), f"`tool_calls` of message {number}"):
        message["tool_calls"] = list(map(_call, calls)) if isinstance(calls, list) else calls
    content = message.get("content")
    if isinstance(content, list) and any(_kind(block) in ("tool_use", "tool_result", "thinking") for block in content):
        yield from _from_anthropic(message, content)
    else:
        yield message


def _from_anthropic(message: Json, blocks: list[Any]) -> Iterator[Json]:
    """Its calls, results and reasoning are blocks of a message's content."""
    rest, fields = [], {name: value for name, value in message.items() if name != "content"}
    for block in blocks:
        match _kind(block):
            case "tool_result":
                yield {"role": "tool", "content": block.get("content") or "", "tool_call_id": block.get("tool_use_id")}
            case "tool_use":
                call = _call({"id": block.get("id"), "name": block.get("name"), "arguments": block.get("input")})
                fields["tool_calls"] = [*fields.get("tool_calls", ()), call]
            case "thinking" if isinstance(block.get("thinking"), str):
                fields["reasoning_content"] = fields.get("reasoning_content", "") + block["thinking"]
            case _:
                rest.append(block)
    if rest:
        yield fields | {"content": rest}
    elif "tool_calls" in fields or "reasoning_content" in fields:
        yield fields


def _kind(block: Any) -> Any:
    return block.get("type") if isinstance(block, dict) else None


def _call(call: Any) -> Any:
    if not isinstance(call, dict):
        return call
    if "function" in call:
        return {**call, "type": call.get("type") or "function"}
    function = {"name": call.get("name"), "arguments": call.get("arguments") or {}}
    return {"id": call.get("id"), "type": "function", "function": function}


def _pair_calls(messages: list[Json]) -> None:
    """The older shapes have no IDs: a result answers the earliest open call. Some formats need IDs to say so."""
    unanswered: list[str] = []
    made = 0
    for message in messages:
        if isinstance(calls := message.get("tool_calls"), list):
            unanswered = []
            for call in calls:
                if isinstance(call, dict) and call.get("id", "") is None:
                    made += 1
                    call["id"] = f"call{made:05}"
                    unanswered.append(call["id"])
        elif message.get("role") == "tool" and unanswered and not message.get("tool_call_id"):
            message["tool_call_id"] = unanswered.pop(0)
