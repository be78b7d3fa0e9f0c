"""Tokenizers with a Jinja chat template."""

import json
import re
import secrets
from dataclasses import dataclass
from typing import Any

from tokenprism.catalog.sandbox import Sandbox
from tokenprism.catalog.tokenizer import Tokenizer
from tokenprism.chat.conversation import Conversation, Json, Message
from tokenprism.chat.jinja import run_with_probe
from tokenprism.chat.prompt import Prompt, locate, section_bounds
from tokenprism.core.encoding import tokenize, tokenize_parts
from tokenprism.core.engine import Engine
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Kind

_LEAD = 12  # characters of the template that identify where a message's text starts
_REASONING = ("reasoning_content", "thinking", "reasoning")


@dataclass(frozen=True)
class ChatConfig:
    """What chat needs from a tokenizer_config.json."""

    templates: dict[str, str]
    tokens: dict[str, str]  # bos_token and its like

    @classmethod
    def read(cls, config: Json) -> "ChatConfig":
        given = config.get("chat_template") or []
        named = [{"name": "default", "template": given}] if isinstance(given, str) else given
        tokens = {name: token_text(value) for name, value in config.items() if name.endswith("_token")}
        return cls({item["name"]: item["template"] for item in named}, {name: t for name, t in tokens.items() if t})

    def template(self, *, tools: bool) -> str | None:
        return (tools and self.templates.get("tool_use")) or self.templates.get("default")


def token_text(value: Any) -> str | None:
    """A config gives a token as a string, or as an object with `content`."""
    text = value.get("content") if isinstance(value, dict) else value
    return text if isinstance(text, str) else None


def render(
    sandbox: Sandbox,
    tokenizer: Tokenizer,
    template: str,
    tokens: dict[str, str],
    chat: Conversation,
    parse_special: bool,
) -> Prompt:
    nonce = f"z{secrets.token_hex(6)}z"
    common = {
        **tokens,
        "tools": chat.tools or None,
        "documents": None,
        "add_generation_prompt": chat.add_generation_prompt,
    }
    variables = {**common, "messages": [_fields(message, message.text) for message in chat.messages]}
    probes = [_fields(message, message.text and f"{nonce}{i}z") for i, message in enumerate(chat.messages)]
    hidden: list[str] = []
    if not parse_special:
        given = {name: variables[name] for name in ("messages", "tools")}
        given, hidden = tokenizer.run(_hide_special, given, nonce)
        variables |= given
    text, probe = sandbox.run(run_with_probe, template, variables, {**common, "messages": probes})
    if hidden:
        text, result = tokenizer.run(_tokenize_restored, text, hidden, nonce)
    else:
        result = tokenizer.run(tokenize, text, True)

    # The probe shows what the template writes before and after each message's text.
    marks = {int(match[1]): match for match in re.finditer(rf"{nonce}(\d+)z", probe)}
    leads = [_leads(probe, marks.get(i), nonce) for i in range(len(chat.messages))]
    after = {probe[match.end() : match.end() + 40].lstrip(" \n").encode() for match in marks.values()}
    vocabulary, source = tokenizer.vocabulary, text.encode()
    special = {vocabulary.tokens[i] for i in set(result.ids[result.kinds == Kind.SPECIAL].tolist())}
    closers = [token for token in special if any(rest.startswith(token) for rest in after)]
    contents = locate(source, chat, leads)
    found = {content.message for content in contents}
    bounds = section_bounds(source, len(chat.messages), contents, closers)
    return Prompt(source, result, contents, bounds, notes=_left_out(chat, text, found))


def _fields(message: Message, text: str) -> Json:
    fields = {**message.raw, "content": text}
    reasoning = next((fields[name] for name in _REASONING if fields.get(name) is not None), None)
    return fields if reasoning is None else {"thinking": reasoning, **fields, "reasoning_content": reasoning}


def _leads(probe: str, mark: re.Match[str] | None, nonce: str) -> tuple[bytes, ...]:
    if mark is None:
        return (b"",)
    before = re.split(rf"{nonce}\d+z", probe[max(mark.start() - 4 * _LEAD, 0) : mark.start()])[-1]
    return (before[-_LEAD:].encode(),)


def _left_out(chat: Conversation, text: str, found: set[int]) -> list[str]:
    notes = []
    if any(tool["function"]["name"] not in text for tool in chat.tools):
        notes.append("This template leaves out the tools, so the model would not see them.")
    if any(call.name not in text for message in chat.messages for call in message.calls):
        notes.append("This template leaves out tool calls.")
    if missing := [str(i + 1) for i, message in enumerate(chat.messages) if message.text.strip() and i not in found]:
        notes.append(f"This template rewrites, moves or leaves out the text of message {', '.join(missing[:10])}.")
    return notes


def _hide_special(engine: Engine, given: Json, nonce: str) -> tuple[Json, list[str]]:
    """Put a numbered stand-in for each special string, so that the template's own can be told from the user's."""
    hidden: list[str] = []

    def hide(match: re.Match[str]) -> str:
        parts = []
        for part, token_id in engine.literals(parse_special=True).split(json.loads(match[0])):
            if token_id is not None and part in engine.special:
                hidden.append(part)
                part = f"{nonce}{len(hidden) - 1}z"
            parts.append(part)
        return json.dumps("".join(parts))

    return json.loads(re.sub(r'"(?:[^"\\]++|\\.)*+"', hide, json.dumps(given))), hidden


def _tokenize_restored(engine: Engine, text: str, hidden: list[str], nonce: str) -> tuple[str, Tokenization]:
    parts = [
        (
            re.sub(rf"{nonce}(\d+)z", lambda match: hidden[int(match[1])], part),
            token_id if part in engine.special else None,
        )
        for part, token_id in engine.literals(parse_special=True).split(text)
    ]
    return "".join(part for part, _ in parts), tokenize_parts(engine, parts)
