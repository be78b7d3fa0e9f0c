"""Find each message's text in a prompt, and share out the format's own text between the messages."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

from tokenprism.chat.prompt import Content, spans_by_message
from tokenprism.reading.conversation import Conversation, Message

# How many bytes of template may come before a message. The second is for the few that follow a list of tools.
_REACHES = (400, 200_000)
_MOST_HITS = 500

Spellings = Callable[[Message, str], Iterable[str]]


def usual_spellings(message: Message, text: str) -> Iterable[str]:
    """The ways in which a format may write a text: many trim it, and some quote a tool's result as JSON."""
    yield from (text, text.rstrip(), text.strip())
    if message.role == "tool":
        yield json.dumps(text, ensure_ascii=False)[1:-1]


def locate(
    source: bytes,
    chat: Conversation,
    leads: Sequence[tuple[bytes, ...]],
    only: Collection[str] | None = None,
    spellings: Spellings = usual_spellings,
) -> list[Content]:
    """Find each message's text in order, just after one of that message's leads. `only` picks roles."""
    contents, at = [], 0
    for i, message in enumerate(chat.messages):
        offset = 0
        for part in message.parts if only is None or message.role in only else ():
            own = part.encode()
            written = [text.encode() for text in dict.fromkeys(spellings(message, part)) if text]
            # A later part may follow the one before it directly.
            direct = [(at, data) for data in written if offset and source.startswith(data, at)]
            if found := next(iter(direct), None) or _find(source, written, at, leads[i]):
                start, data = found
                at = start + len(data)
                contents.append(Content(i, offset + max(own.find(data), 0), start, at))
            offset += len(own)
    return contents


def _find(source: bytes, written: list[bytes], at: int, leads: tuple[bytes, ...]) -> tuple[int, bytes] | None:
    """The first place where one of these spellings follows a lead."""
    for reach in _REACHES if at else (len(source),):
        hits = [(hit, data) for data in written if (hit := _after_lead(source, data, at, reach, leads)) >= 0]
        if hits:
            return min(hits, key=lambda found: found[0])
    return None


def _after_lead(source: bytes, data: bytes, at: int, reach: int, leads: tuple[bytes, ...]) -> int:
    hit = at - 1
    for _ in range(_MOST_HITS):
        hit = source.find(data, hit + 1, at + reach + len(data))
        if hit < 0 or source.endswith(leads, 0, hit):
            return hit
    return -1


def section_bounds(
    source: bytes, count: int, contents: list[Content], closers: Collection[bytes], turnless: Collection[int] = ()
) -> list[int]:
    """Share out the template's text between messages. A turn ends with a closer and the line ends after it."""
    closer = re.compile(b"(?:%b)\n*" % b"|".join(map(re.escape, closers)) if closers else b"\n+")
    anchors = [(-1, (0, 0)), *spans_by_message(contents).items(), (count, (len(source), len(source)))]
    bounds = [0]
    for (before, (_, low)), (after, (high, _)) in pairwise(anchors):
        ends = [match.end() for match in closer.finditer(source, low, high)]
        between = [i not in turnless for i in range(before + 1, after)]  # whether each has a turn in this gap
        if before < 0:  # turns that no message accounts for, such as a default system prompt, come first
            ends = [0, *ends][-sum(between) - 1 :]
        with_no_closer = high if after == count else low
        bounds.append(ends.pop(0) if ends else with_no_closer)
        for has_turn in between:
            bounds.append(ends.pop(0) if ends and has_turn else bounds[-1])
    return [*bounds, len(source)]
