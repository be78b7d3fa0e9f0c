"""Where two tokenizers differ around their models: in their stages, their ends, their decoding and their chats."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse
from os.path import commonprefix
from typing import Any

import numpy as np

from tokenprism.analysis.diff.findings import Ids, Lead, Side, Topic
from tokenprism.analysis.diff.texts import around_tokens
from tokenprism.chat.formats import render_chat
from tokenprism.core.awkward import awkward_texts
from tokenprism.core.vocabulary import decoded
from tokenprism.errors import TokenprismError
from tokenprism.formats.problems import quoted_list
from tokenprism.phrases import clip
from tokenprism.reading.conversation import conversation

STAGES = {Topic.MODEL: "model", Topic.NORMALIZER: "normalizer", Topic.PRE_TOKENIZER: "pre_tokenizer"}
_MOST_STEPS = 6

_USER, _REPLY = {"role": "user", "content": " Hi "}, {"role": "assistant", "content": "Hello"}
_FUNCTION = {"name": "tide", "description": "The tide", "parameters": {"type": "object", "properties": {}}}
_CALL = {"role": "assistant", "tool_calls": [{"id": "CallId000", "function": {"name": "tide", "arguments": "{}"}}]}
_RESULT = {"role": "tool", "content": "low", "tool_call_id": "CallId000"}
CHATS: dict[str, dict[str, Any]] = {
    "one message": {"messages": [_USER]},
    "a system message and three turns": {"messages": [{"role": "system", "content": "Be brief"}, _USER, _REPLY, _USER]},
    "a finished reply": {"messages": [_USER, _REPLY], "add_generation_prompt": False},
    "a tool call": {"messages": [_USER, _CALL, _RESULT], "tools": [_FUNCTION]},
}


def stage_difference(a: Side, b: Side, stage: str) -> str:
    """In words, or empty if the two outlines agree."""
    ours, theirs = getattr(a.outline, stage), getattr(b.outline, stage)
    sentences = [
        f"{'Only in' if a.outline.library == b.outline.library else 'In'} {side.title}, {_listed(steps)}."
        for side, own, other in ((a, ours, theirs), (b, theirs, ours))
        if (steps := list(filterfalse(set(other).__contains__, own)))
    ]
    return " ".join(sentences) or ("Its steps are in another order, or repeated." if ours != theirs else "")


def _listed(steps: list[str]) -> str:
    first = "; ".join(steps[:_MOST_STEPS])
    return f"{first}; and {len(steps) - _MOST_STEPS:,} more" if len(steps) > _MOST_STEPS else first


def stage_leads(a: Side, b: Side) -> Iterator[Lead]:
    """Two libraries describe one stage in different ways, so between those only a text can show a difference."""
    if a.outline.library == b.outline.library:
        for topic, stage in STAGES.items():
            if words := stage_difference(a, b, stage):
                unusual = sorted(a.outline.unusual_tokens ^ b.outline.unusual_tokens)
                yield Lead(topic, words, around_tokens(unusual, a.vocabulary))


def end_leads(a: Side, b: Side) -> Iterator[Lead]:
    def named(side: Side, ids: Ids) -> str:
        tokens = [side.vocabulary.tokens[i] if i in side.vocabulary else b"?" for i in ids]
        return f"{quoted_list(tokens)} ({', '.join(map(str, ids))})" if ids else "nothing"

    sentences = [
        f"{end.upper()} is {named(a, ours)} in {a.title}, and {named(b, theirs)} in {b.title}."
        for end in ("bos", "eos")
        if (ours := getattr(a.vocabulary, end)) != (theirs := getattr(b.vocabulary, end))
    ]
    if a.outline.adds and b.outline.adds:
        sentences += (
            f"{where} a text, {a.title} by itself adds {named(a, ours)}, and {b.title} adds {named(b, theirs)}."
            for where, ours, theirs in zip(("Before", "After"), a.outline.adds, b.outline.adds, strict=True)
            if ours != theirs
        )
    if sentences:
        yield Lead(Topic.BOS_EOS, " ".join(sentences))


def decoding_leads(a: Side, b: Side) -> Iterator[Lead]:
    stage = stage_difference(a, b, "decoder") if a.outline.library == b.outline.library else ""
    if sentence := " ".join(filter(None, [next(_decoded_differently(a, b, awkward_texts(a.literals)), ""), stage])):
        yield Lead(Topic.DECODING, sentence)


def _decoded_differently(a: Side, b: Side, texts: Iterable[str]) -> Iterator[str]:
    """Only for IDs that stand for the same bytes in both."""
    for ids in filter(None, map(a.encode, texts)):
        array, tokens = np.array(ids), [a.vocabulary.tokens[i] for i in ids]
        is_shared = all(i in b.vocabulary and b.vocabulary.tokens[i] == a.vocabulary.tokens[i] for i in ids)
        if is_shared and decoded(b"".join(tokens)) is not None:
            with suppress(TokenprismError):
                if (ours := a.engine.decode(array)) != (theirs := b.engine.decode(array)):
                    yield f"{a.title} decodes {ids} as `{clip(ours)}`, and {b.title} as `{clip(theirs)}`."


def chat_leads(a: Side, b: Side) -> Iterator[Lead]:
    """A maker's formatter is no part of any file, so a copy that lacks one doesn't differ for that."""
    if not (a.chat_format and b.chat_format):
        for side in (side for side in (a, b) if side.chat_format == "template"):
            yield Lead(Topic.CHAT_TEMPLATE, f"Only {side.title} has one.")
        return
    for what, request in CHATS.items():
        if (ours := _prompt(a, request)) != (theirs := _prompt(b, request)):
            at = max(len(commonprefix([ours or "", theirs or ""])) - 15, 0)
            first, second = (
                "refuses it" if text is None else f"writes `{clip(text[at:], 70)}`" for text in (ours, theirs)
            )
            yield Lead(Topic.CHAT_TEMPLATE, f"For a chat with {what}, {a.title} {first}, and {b.title} {second}.")
            return
    templates = [side.tokenizer.config().get("chat_template") for side in (a, b)]
    if all(templates) and templates[0] != templates[1]:
        details = f"The templates are written differently, though they agree on the {len(CHATS)} chats that were tried."
        yield Lead(Topic.CHAT_TEMPLATE, details)


def _prompt(side: Side, request: dict[str, Any]) -> str | None:
    try:
        return render_chat(side.tokenizer, conversation(request)).source.decode()
    except TokenprismError:
        return None
