"""The tokens that mark turns, and what becomes of one that is typed in a message."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from tokenprism.chat.prompt import Prompt
from tokenprism.core.engine import Engine
from tokenprism.core.literals import Literals
from tokenprism.core.vocabulary import Vocabulary
from tokenprism.phrases import clip, counted
from tokenprism.reading.conversation import Conversation

_BETWEEN_BARS = re.compile(r"<[|\uff5c].+[|\uff5c]>")
_PUNCTUATION = re.compile(r"[^\w\s]")
_MOST_NOTES = 5


def markers_of(engine: Engine, template: str) -> frozenset[str]:
    """The special tokens, and the added ones that mark turns although they aren't special, as Qwen's <tool_call> does.

    Those are the ones that the template mentions, and the ones like <|user|>, which it may put together from a role.
    """
    mentioned = (text for text in engine.added if _PUNCTUATION.search(text) and text in template)
    return frozenset([*engine.special, *mentioned, *filter(_BETWEEN_BARS.fullmatch, engine.added if template else ())])


@lru_cache(16)
def finder(markers: frozenset[str]) -> Literals:
    return Literals(dict.fromkeys(markers, 0))


def typed_markers(markers: frozenset[str], chat: Conversation) -> Iterator[tuple[str, str]]:
    """The first marker in each message that has one, and in the tools, with the name of that place."""
    literals = finder(markers)
    for number, m in enumerate(chat.messages, 1):
        text = "\n".join([m.text, str(m.reasoning or ""), *(call.arguments for call in m.calls)])
        yield from ((f"Message {number}", found[0]) for found in islice(literals.find(text), 1))
    if chat.tools and (found := next(literals.find(json.dumps(chat.tools, ensure_ascii=False)), None)):
        yield "A tool", found[0]


def typed_marker_notes(engine: Engine, chat: Conversation, template: str, are_tokens: bool) -> list[str]:
    notes: list[str] = []
    for where, marker in typed_markers(markers_of(engine, template), chat):
        what, token = ("turn marker", "token") if marker in engine.added else ("special-token string", "special token")
        fate = f"It counts as that {token}." if are_tokens else "It stays plain text."
        notes.append(f"{where} holds the {what} {clip(marker)}. {fate}")
    if more := len(notes[_MOST_NOTES:]):
        notes[_MOST_NOTES:] = [f"There are such strings in {counted(more, 'more place')}."]
    return notes


def doubled_bos_notes(prompt: Prompt, vocabulary: Vocabulary) -> list[str]:
    """Some formats open every exchange with BOS, so two only count if they touch or one is from a message."""
    if not vocabulary.bos or vocabulary.bos[0] in vocabulary.eos:
        return []
    places = np.flatnonzero(prompt.tokens.ids == vocabulary.bos[0])
    if len(places) > 1 and prompt.is_content[places].any():
        return ["BOS is doubled: the template writes it, and a message holds another."]
    return ["BOS is doubled: this prompt has it twice in a row."] if (np.diff(places) == 1).any() else []
