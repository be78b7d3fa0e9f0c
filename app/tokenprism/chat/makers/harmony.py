"""gpt-oss, by OpenAI's harmony library."""

import os
import threading
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import openai_harmony as harmony

from tokenprism.chat.locating import locate, section_bounds
from tokenprism.chat.prompt import Prompt, Span
from tokenprism.chat.training import REWRITES_EARLIER_TURNS
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Ints, Vocabulary
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.reading.conversation import REASONING_FIELDS, SYSTEM_ROLES, Conversation

VARIABLES = ("reasoning_effort",)  # what it reads of `chat_template_kwargs`
_LEADS = dict.fromkeys(SYSTEM_ROLES, (b"# Instructions\n\n",))
_FOLDER_VARIABLE = "TIKTOKEN_ENCODINGS_BASE"
_loading = threading.Lock()
_WHO = "OpenAI's harmony formatter"
_NOTE = "harmony opens with its own system turn, with today's date. Your system text becomes a developer turn."


@cache
def _encoding(path: Path) -> Any:
    # The library takes our copy of the vocabulary only through a variable, which it reads just once, here.
    with _loading:
        before, os.environ[_FOLDER_VARIABLE] = os.environ.get(_FOLDER_VARIABLE), str(path.parent)
        try:
            return harmony.load_harmony_encoding(harmony.HarmonyEncodingName.HARMONY_GPT_OSS)
        finally:
            del os.environ[_FOLDER_VARIABLE]
            if before is not None:
                os.environ[_FOLDER_VARIABLE] = before


def encode(path: Path, chat: Conversation) -> Ints:
    chat.refuse_extras(_WHO, takes=["name", *REASONING_FIELDS])
    with library_errors(f"{_WHO} refuses this chat"):
        return np.array(_encode(_encoding(path), chat), np.uint32)


def prompt_of(ids: Ints, vocabulary: Vocabulary, chat: Conversation) -> Prompt:
    source, notes = vocabulary.join(ids), [_NOTE]
    leads = [_LEADS.get(message.role, (b"<|message|>",)) for message in chat.messages]
    contents = locate(source, chat, leads)
    bounds = section_bounds(source, len(chat.messages), contents, [b"<|end|>", b"<|call|>", b"<|return|>"])
    if source.count(b"<|channel|>analysis") < sum(bool(message.reasoning) for message in chat.messages):
        notes.append("harmony leaves out the reasoning of a turn once that has its final answer.")
    followed = [i for i in chat.replies if i < len(chat.messages) - 1 or chat.add_generation_prompt]
    if any(not chat.messages[i].calls for i in followed):
        notes.append(REWRITES_EARLIER_TURNS)  # a finished reply's <|return|> becomes <|end|>
    replies = _replies(ids, vocabulary, chat)
    return Prompt(source, Tokenization.of_ids(vocabulary, ids), contents, bounds, replies, notes)


def _encode(encoding: Any, chat: Conversation) -> list[int]:
    dialog = harmony.Conversation.from_messages(list(_messages(chat)))
    if chat.add_generation_prompt:
        return list(encoding.render_conversation_for_completion(dialog, harmony.Role.ASSISTANT))
    ids = list(encoding.render_conversation_for_training(dialog))
    return ids[:-1] if chat.continues else ids


def _replies(ids: Ints, vocabulary: Vocabulary, chat: Conversation) -> list[Span]:
    """Each run of turns that open with <|start|>assistant, less that opening of the first, up to a call or the end."""
    (start_id,), (assistant,) = vocabulary.ids_of(b"<|start|>"), vocabulary.ids_of(b"assistant")
    starts = np.flatnonzero(ids == start_id).tolist()
    replies: list[Span] = []
    goes_on = False
    for start, stop in pairwise([*starts, len(ids)]):
        is_reply = ids[start + 1] == assistant and stop > start + 2  # the generation prompt has nothing after that
        if is_reply:
            replies.append((replies.pop()[0] if goes_on else start + 2, stop))
        goes_on = is_reply and vocabulary.tokens[ids[stop - 1]] == b"<|end|>"
    return replies[:-1] if chat.continues and chat.messages[-1].role == "assistant" else replies


def _system_content(chat: Conversation) -> Any:
    effort = str(chat.variables.get("reasoning_effort", "medium")).upper()
    if effort not in harmony.ReasoningEffort.__members__:
        raise TokenprismError(f"For {_WHO}, `reasoning_effort` is low, medium or high.")
    content = harmony.SystemContent.new().with_conversation_start_date(date.today().isoformat())
    return content.with_reasoning_effort(harmony.ReasoningEffort[effort])


def _messages(chat: Conversation) -> Iterator[Any]:
    role, make = harmony.Role, harmony.Message.from_role_and_content
    yield make(role.SYSTEM, _system_content(chat))
    functions = [tool["function"] for tool in chat.tools]
    tools = [harmony.ToolDescription.new(f["name"], f.get("description") or "", f.get("parameters")) for f in functions]
    if tools and chat.messages[0].role not in SYSTEM_ROLES:
        yield make(role.DEVELOPER, harmony.DeveloperContent.new().with_function_tools(tools))
    called: dict[str | None, str] = {}
    for i, message in enumerate(chat.messages):
        if message.reasoning and message.role == "assistant":
            yield make(role.ASSISTANT, message.reasoning).with_channel("analysis")
        if message.role in SYSTEM_ROLES:
            if message.raw.get("name"):
                raise TokenprismError(
                    f"{_WHO} has no place for `name` on system text (message {i + 1}). Remove that field."
                )
            content = harmony.DeveloperContent.new().with_instructions(message.text)
            yield make(role.DEVELOPER, content.with_function_tools(tools) if tools and i == 0 else content)
        elif message.role == "tool":
            if not (name := message.raw.get("name") or called.get(message.raw.get("tool_call_id"))):
                raise TokenprismError(f"Message {i + 1} is a tool result that answers no call. Give it a `name`.")
            result = harmony.Message.from_author_and_content(
                harmony.Author.new(role.TOOL, f"functions.{name}"), message.text
            )
            yield result.with_channel("commentary").with_recipient("assistant")
        elif message.text or (message.parts and not message.calls):
            author = harmony.Author(role=role(message.role), name=message.raw.get("name") or None)
            said = harmony.Message.from_author_and_content(author, message.text)
            yield said if message.role == "user" else said.with_channel("commentary" if message.calls else "final")
        for call in message.calls:
            called[call.id] = called[None] = call.name
            request = make(role.ASSISTANT, call.arguments).with_channel("commentary")
            yield request.with_recipient(f"functions.{call.name}").with_content_type("<|constrain|>json")
