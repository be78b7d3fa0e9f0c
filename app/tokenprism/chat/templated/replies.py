"""Find the replies in a prompt, by what was learned of its template's turns."""

from typing import NamedTuple

from tokenprism.chat.prompt import Content, Span, spans_by_message
from tokenprism.chat.templated.turns import Turns
from tokenprism.reading.conversation import Conversation


class Replies(NamedTuple):
    spans: list[Span]  # of bytes
    open_as_asked: bool  # each follows the whole generation prompt


def find_replies(source: bytes, chat: Conversation, contents: list[Content], turns: Turns) -> Replies | None:
    """None if any of them can't be told. No marker is looked for inside a message's text, which may hold one."""
    texts = spans_by_message(contents)
    spans: list[Span] = []
    open_as_asked = True
    for i in chat.replies:
        follows_result = i > 0 and chat.messages[i - 1].role == "tool"
        opening = (turns.after_result if follows_result else None) or turns.after_user
        if opening is None:
            return None
        own, following = texts.get(i), texts.get(i + 1)
        after = max(spans[-1][1] if spans else 0, texts.get(i - 1, (0, 0))[1])
        before = (own or following or (len(source),))[0]
        if (start := source.find(opening.header.encode(), after, before)) < 0:
            return None
        start += len(opening.header.encode())
        if source.startswith(opening.rest.encode(), start):
            start += len(opening.rest.encode())
        else:
            open_as_asked = False
        calls, is_last = len(chat.messages[i].calls), i == len(chat.messages) - 1
        end_of_all = len(source) if is_last else None
        within = own[1] if own else start, following[0] if following else end_of_all
        end = _end(source, turns.call_ends, *within, may_repeat=calls > 1) if calls else None
        if (end := end or _end(source, turns.text_ends, *within)) is None:  # a template may leave the calls out
            return None
        spans.append((start, end))
    return Replies(spans, open_as_asked)


def _end(source: bytes, ends: list[str], after: int, before: int | None, may_repeat: bool = False) -> int | None:
    """`may_repeat` is for a reply with several calls, of which each may end with the same marker."""
    find = source.rfind if may_repeat and before else source.find
    found = [at + len(end) for end in map(str.encode, ends) if (at := find(end, after, before)) >= 0]
    return min(found, default=None)
