"""The shapes that a data set's records have, and the samples that each makes."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from tokenprism.core.vocabulary import IGNORED_LABEL, Ints, Mask
from tokenprism.errors import TokenprismError
from tokenprism.lazy import cached_property
from tokenprism.limits import MB
from tokenprism.phrases import clip
from tokenprism.reading.chat_shapes import Json, from_request, parsed
from tokenprism.reading.conversation import Conversation, conversation
from tokenprism.reading.pasted_chat import literal
from tokenprism.reading.sources import Source


class Completion(NamedTuple):
    text: str
    prompt_size: int  # in bytes. The rest is trained on.


class Labelled(NamedTuple):
    ids: Ints
    labels: Ints | None

    @property
    def is_trained(self) -> Mask | None:
        return None if self.labels is None else self.labels != IGNORED_LABEL


Sample = str | Completion | Conversation | Labelled | Source  # a Source is a text too long to hold


class Kind(Enum):
    TEXT = "text"
    CHAT = "chats"
    COMPLETION = "prompts with their completions"
    ALPACA = "Alpaca instructions"
    PAIR = "chosen and rejected pairs"
    IDS = "token IDs"


_OF_A_CHAT = ("system", "instructions", "tools", "functions", "chat_template_kwargs")
_OF_AN_INSTRUCTION = ("input", "context", "history")
_PROMPTS = ("prompt", "question", "conversations", "messages")  # of a pair
_BESIDE = {
    Kind.TEXT: (),
    Kind.IDS: ("labels",),
    Kind.CHAT: _OF_A_CHAT,
    Kind.COMPLETION: _OF_A_CHAT,
    Kind.ALPACA: (*_OF_A_CHAT, *_OF_AN_INSTRUCTION),
    Kind.PAIR: (*_OF_A_CHAT, *_OF_AN_INSTRUCTION, *_PROMPTS, "instruction"),
}


@dataclass(frozen=True)
class Shape:
    kind: Kind
    fields: tuple[str, ...] = ()  # in lower case. With none, the record itself is the text, the messages or the IDs.

    @cached_property
    def choice(self) -> str:
        """What to give as the field, to get this shape."""
        return "+".join(self.fields)

    @property
    def beside(self) -> tuple[str, ...]:
        """The fields that it also reads, if they are there."""
        return _BESIDE[self.kind]

    @property
    def effort(self) -> int:
        """About how many times as long as plain text it takes, for its size."""
        return 1 if self.kind in (Kind.TEXT, Kind.IDS) else 10

    def __str__(self) -> str:
        named = " and ".join(f"`{clip(name)}`" for name in self.fields)
        return f"{self.kind.value} from {named}" if named else self.kind.value

    def samples(self, value: Any) -> tuple[Sample, ...]:
        if self.kind is Kind.TEXT and isinstance(value, dict) and isinstance(text := value.get(self.choice), str):
            return (text,)  # the commonest case, made quick
        record = lowered(value)
        parts = [_required(record, name) for name in self.fields] or [value]
        match self.kind:
            case Kind.TEXT:
                return (_text(parts[0], self.choice),)
            case Kind.CHAT:
                return (_chat(parsed(as_listed(parts[0]), f"`{self.choice}`"), record),)
            case Kind.COMPLETION:
                return (_completed(parts[0], parts[1], record),)
            case Kind.ALPACA:
                return (_completed(_instructed(record), _text(parts[1], self.fields[1]), record),)
            case Kind.PAIR:
                given = next(filter(None, map(record.get, _PROMPTS)), None)
                prompt = _instructed(record) if record.get("instruction") else given
                return tuple(_completed(prompt, part, record) for part in parts)
            case Kind.IDS:
                return (_labelled(parts[0], record.get("labels")),)


def lowered(value: Any) -> Json:
    """A record's fields, by their names in lower case."""
    if not isinstance(value, dict):
        return {}
    if isinstance(value.get("body"), dict):  # a line of a batch of requests
        value = value | value["body"]
    return {name.strip().lower(): item for name, item in value.items()}


def flattened(value: Any, depth: int = 3) -> Json:
    """With the fields inside others too, by names such as meta.language."""
    record = lowered(value)
    inner = ((name, flattened(item, depth - 1)) for name, item in record.items() if depth and isinstance(item, dict))
    return record | {f"{name}.{key}": item for name, fields in inner for key, item in fields.items()}


def field_of(record: Json, name: str) -> Any:
    return record.get(name) if name in record or "." not in name else flattened(record).get(name)


def as_listed(value: Any) -> Any:
    """A table keeps a list of messages in a cell, as JSON or as Python prints it."""
    if isinstance(value, str) and value.startswith("[{") and value.rstrip().endswith("}]") and len(value) < MB:
        with suppress(TokenprismError):
            return literal(value)
    return value


def _required(record: Json, name: str) -> Any:
    if (value := field_of(record, name)) is None:
        raise TokenprismError(f"It has no `{clip(name)}`." if record else "It is not an object with fields.")
    return value


def _instructed(record: Json) -> list[Json]:
    """The turns before an instruction's answer. `history` has earlier instructions, each with its answer."""
    history = parsed(record.get("history"), "`history`") or []
    if not (isinstance(history, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in history)):
        raise TokenprismError("Its `history` is not a list of pairs of texts.")
    asked = (_text(record[name], name) for name in ("instruction", "input", "context") if record.get(name))
    texts = [*(text for pair in history for text in pair), "\n\n".join(asked)]
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        subject = f"Its `{clip(name)}`" if name else "It"
        raise TokenprismError(f"{subject} is not text, but of type {type(value).__name__}.")
    return value


def _turns(value: Any, role: str) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value if isinstance(value, dict) else {"role": role, "content": value}]


def _chat(messages: Any, record: Json) -> Conversation:
    """As it is trained on, with no generation prompt."""
    if isinstance(messages, list):
        messages = [lowered(message) if isinstance(message, dict) else message for message in messages]
    request = from_request(record | {"messages": messages})
    return conversation(**request | {"add_generation_prompt": False}, limited=False)


def _completed(prompt: Any, answer: Any, record: Json) -> Sample:
    """Two texts are joined as they are. An answer may also be the whole text or chat, with its prompt in it."""
    prompt, answer = as_listed(prompt), as_listed(answer)
    if not isinstance(prompt, list | dict) and not isinstance(answer, list | dict):
        start, end = _text(prompt or "", "prompt"), _text(answer, "completion")
        return Completion(start + end, len(start.encode())) if start else end
    turns = _turns(answer, "assistant")
    is_whole = not prompt or (len(turns) > 1 and (not isinstance(prompt, list) or turns[0] == prompt[0]))
    return _chat(turns if is_whole else [*_turns(prompt, "user"), *turns], record)


def _labelled(ids: Any, labels: Any) -> Labelled:
    def numbers(value: Any, name: str) -> Ints:
        listed = parsed(value, f"`{name}`")
        if not isinstance(listed, list) or not all(type(item) is int and abs(item) < 2**31 for item in listed):
            raise TokenprismError(f"Its `{name}` is not a list of whole numbers.")
        return np.array(listed, np.int64)

    # A classifier's `labels` is one number for the whole row.
    has_labels = isinstance(labels, list) or (isinstance(labels, str) and labels.startswith("["))
    sample = Labelled(numbers(ids, "input_ids"), numbers(labels, "labels") if has_labels else None)
    if sample.labels is not None and len(sample.labels) != len(sample.ids):
        raise TokenprismError(f"It has {len(sample.ids):,} IDs, but {len(sample.labels):,} labels.")
    return sample
