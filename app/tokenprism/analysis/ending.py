"""Whether a text's last token would merge with what a model writes next.

A model has hardly seen "is", " ", "yes", because its training text was always cut as "is", " yes". So after a prompt
that ends in a space, the likely answer is one that it can't easily give.
"""

import re

from tokenprism.analysis.column import Column
from tokenprism.core.encoding import encode
from tokenprism.phrases import in_words

_TAIL = 120  # bytes
# Almost any word could go on, and any full stop join a line end, so those endings are not worth a note.
_LIKELY_NEXT = {re.compile(r"""[ \t(\[_/=-]\Z"""): ("yes", "the", "a"), re.compile(r"https?:\Z"): ("//",)}


def ending_note(column: Column) -> str | None:
    tokenizer, tail = column.tokenizer, column.source[-_TAIL:].decode(errors="ignore")
    followers = next((words for ending, words in _LIKELY_NEXT.items() if ending.search(tail)), ())
    if not (tokenizer and followers) or column.tokens.own.stop < len(column.tokens):  # nothing follows EOS
        return None
    alone = tokenizer.run(encode, tail, column.parse_special).tolist()
    for follower in followers:
        longer = tokenizer.run(encode, tail + follower, column.parse_special).tolist()
        if longer[: len(alone)] != alone:
            advice = "End a prompt before the space." if tail[-1].isspace() else "End a prompt a little earlier."
            last = in_words(tokenizer.vocabulary.tokens[alone[-1]].decode(errors="backslashreplace"))
            return (
                f"The ending would merge with what a model writes next: before `{follower}`, {last} is no token of "
                f"its own. {advice}"
            )
    return None
