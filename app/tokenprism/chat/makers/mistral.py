"""Mistral's tokenizers, by mistral-common."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tokenprism.chat.locating import locate, section_bounds, usual_spellings
from tokenprism.chat.makers.extended import encoding_with, private_copy
from tokenprism.chat.makers.mistral_rules import WHO, broken_rule, short_ids
from tokenprism.chat.prompt import Prompt, Span
from tokenprism.chat.training import REWRITES_EARLIER_TURNS
from tokenprism.core.engine import Engine
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.reading.chat_shapes import Json
from tokenprism.reading.conversation import REASONING_FIELDS, SYSTEM_ROLES, Conversation, Message

_BEFORE_TEXT = "[INST] [/INST] [SYSTEM_PROMPT] [TOOL_RESULTS] [TOOL_CONTENT] [/TOOL_RESULTS] [/THINK]"
_LEADS = (
    *(marker.encode() + space for marker in _BEFORE_TEXT.split() for space in (b"", b" ")),
    *(b"\n\n", b'"content": "', b'"content": '),
)
_CLOSERS = (b"[/INST]", b"</s>", b"[/TOOL_RESULTS]", b"[/SYSTEM_PROMPT]")
_FIRST_WITH_SYSTEM_TURN, _FIRST_WITH_REASONING = 7, 13
_SHORTENED = (
    "Mistral takes a call's ID as nine letters or digits, so longer ones are cut to their last nine, as vLLM does."
)


@lru_cache(8)
def _formatter(path: Path, engine_key: object) -> Any:
    """`engine_key` tells apart the files that were stored at one path, one after another."""
    # Imported on first use: it takes longer than the whole start.
    from mistral_common.protocol.instruct.validator import ValidationMode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    with library_errors(f"{WHO} can't read this tokenizer's file"):
        return MistralTokenizer.from_file(path, mode=ValidationMode.agnostic)  # a chat may end with any role


def render(engine: Engine, path: Path, is_extended: bool, chat: Conversation) -> Prompt:
    mistral = _formatter(path, engine.key)
    version = int(mistral.instruct_tokenizer.tokenizer.version.value[1:])
    chat.refuse_extras(WHO, takes=REASONING_FIELDS if version >= _FIRST_WITH_REASONING else ())
    if chat.tools and version == 1:
        raise TokenprismError(f"{WHO} has no `tools` in version 1, and would drop them. Remove them, or use tekken.")
    call_ids = short_ids(chat)
    messages = [_openai(message, call_ids) for message in chat.messages]
    if chat.continues:
        messages[-1]["prefix"] = True
    encoder = _Encoder(mistral, engine if is_extended else None, chat.tools)
    try:
        ids, replies = encoder.encode(messages)
    except TokenprismError as error:
        raise TokenprismError(broken_rule(chat, version) or str(error)) from None

    source, notes = engine.vocabulary.join(ids), []
    has_system_turn = version >= _FIRST_WITH_SYSTEM_TURN
    moved = {i for i, message in enumerate(chat.messages) if message.role in SYSTEM_ROLES and not has_system_turn}
    leads = [_LEADS] * len(chat.messages)
    turns = locate(source, chat, leads, ("user", "assistant", "tool") if moved else None, _spellings)
    bounds = section_bounds(source, len(chat.messages), turns, _CLOSERS, turnless=moved)
    taken = {content.start for content in turns}
    system = [c for c in locate(source, chat, leads, SYSTEM_ROLES, _spellings) if c.start not in taken] if moved else []
    if moved:
        notes.append("This format has no system turn. System text goes at the start of a user's turn.")
    if any(old != new and new.encode() in source for old, new in call_ids.items()):
        notes.append(_SHORTENED)
    if replies and not encoder.keeps_prefix(messages[: chat.replies[0] + 1], ids):
        notes.append(REWRITES_EARLIER_TURNS)
    return Prompt(source, Tokenization.of_ids(engine.vocabulary, ids), turns + system, bounds, replies, notes)


class _Encoder:
    """A private copy of the formatter, which notes the length of each reply that it writes."""

    def __init__(self, mistral: Any, extended: Engine | None, tools: list[Json]) -> None:
        self._mistral, self._tools = private_copy(mistral), tools
        self._lengths: list[int] = []
        instruct = self._mistral.instruct_tokenizer = private_copy(mistral.instruct_tokenizer)
        self._encode_reply, instruct.encode_assistant_message = instruct.encode_assistant_message, self._noted
        instruct.decode = lambda **_: ""  # it decodes every prompt, which takes time and fails on an added token
        if extended:
            instruct.tokenizer = encoding_with(extended, instruct.tokenizer)
        self._eos = instruct.tokenizer.eos_id

    def _noted(self, **arguments: Any) -> list[int]:
        ids: list[int] = self._encode_reply(**arguments)
        if ids:  # version 2 leaves out earlier calls
            self._lengths.append(len(ids))
        return ids

    def encode(self, messages: list[Json]) -> tuple[Ints, list[Span]]:
        from mistral_common.protocol.instruct.request import ChatCompletionRequest

        self._lengths = []
        with library_errors(f"{WHO} refuses this chat"):
            is_open = messages[-1].get("prefix", False)
            request = ChatCompletionRequest.from_openai(messages, self._tools or None, continue_final_message=is_open)
            ids = np.array(self._mistral.encode_chat_completion(request).tokens, np.uint32)
        stops = (np.flatnonzero(ids == self._eos) + 1).tolist()  # nothing but a finished reply has EOS
        return ids, [(stop - length, stop) for stop, length in zip(stops, self._lengths, strict=False)]

    def keeps_prefix(self, first_messages: list[Json], whole: Ints) -> bool:
        with suppress(TokenprismError):
            start = self.encode(first_messages)[0][:-1]  # less EOS, since two replies in a row are joined
            return np.array_equal(start, whole[: len(start)])
        return True


def _spellings(message: Message, text: str) -> Iterable[str]:
    """Early versions write a tool's JSON anew, and SentencePiece reads ▁ as a space."""
    spellings = list(usual_spellings(message, text))
    if message.role == "tool":
        with suppress(ValueError, RecursionError):
            spellings.append(json.dumps(json.loads(text), ensure_ascii=False))
    return [*spellings, *(spelling.replace("▁", " ") for spelling in spellings if "▁" in spelling)]


def _openai(message: Message, call_ids: dict[str, str]) -> Json:
    fields: Json = {"role": "system" if message.role in SYSTEM_ROLES else message.role}
    if isinstance(message.raw.get("content"), list):
        fields["content"] = [{"type": "text", "text": part} for part in message.parts]
    elif message.parts:
        fields["content"] = message.text
    if message.reasoning:
        fields["reasoning_content"] = message.reasoning
    if message.calls:
        fields["tool_calls"] = [
            {"id": call_ids.get(call.id or "", "null"), "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.role == "tool":
        fields |= {"tool_call_id": call_ids.get(message.raw.get("tool_call_id", "")), "name": message.raw.get("name")}
    return fields
