"""A chat as people paste or save it: a list of messages or a whole request, as JSON or Python."""

import ast
import json
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.chat_shapes import MESSAGE_FIELDS, Json, from_request
from tokenprism.reading.conversation import conversation
from tokenprism.reading.text_files import read_text

# Fields of a request that may change its prompt, in ways that are each server's own.
_UNCOUNTED = ["response_format", "tool_choice", "function_call", "prediction", "reasoning_effort", "documents"]
_UNCOUNTED += ["chat_template", "previous_response_id"]


def read_pasted(text: str, *, limited: bool = True) -> tuple[Json, list[str]]:
    """The arguments of `conversation`, in OpenAI's shape, and a note if some fields can't be counted."""
    request = literal(text)
    if isinstance(request, dict) and isinstance(request.get("body"), dict):
        request = request["body"]  # a line of a batch file
    if isinstance(request, list) and any(map(_is_request, request)):
        if len(request) > 1:
            raise TokenprismError(f"There are {len(request):,} chats here. Paste just one.")
        request = request[0]
    if not _is_request(request):
        request = {"messages": [request] if isinstance(request, dict) and "role" in request else request}
    given = from_request(request)
    chat = conversation(**given, limited=limited)
    read = given | {"messages": [message.raw for message in chat.messages], "tools": chat.tools}
    uncounted = ", ".join(name for name in _UNCOUNTED if request.get(name))
    return read, [f"These fields may change the prompt, and are not counted: {uncounted}."] if uncounted else []


def pasted_as_json(data: bytes) -> str:
    chat, notes = read_pasted(read_text(data, what="The pasted text"))
    return json.dumps({"chat": chat, "notes": notes})


def _is_request(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(MESSAGE_FIELDS)


def literal(text: str) -> Any:
    # From the first bracket to the last, which leaves out `messages =`, a title or a code fence.
    start = min((at for at in (text.find("["), text.find("{")) if at >= 0), default=0)
    text = text[start : max(text.rfind("]"), text.rfind("}")) + 1 or None]
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        for source in (text, f"[{text}]".replace("}\n", "},\n").replace("}\r\n", "},\n")):  # Python; one a line
            try:
                return json.loads(json.dumps(ast.literal_eval(source)))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
        raise TokenprismError(f"This is neither JSON nor a Python literal: {clip(str(error), 100)}.") from None
