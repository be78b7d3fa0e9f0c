"""The Tokenizer, and everything that can be asked of one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from tokenprism.analysis.column import Column
from tokenprism.analysis.decoding import first_undecodable
from tokenprism.analysis.splitting import Part, split, truncate
from tokenprism.catalog.loaded import Loaded
from tokenprism.core.encoding import encode, encode_with_loss, tokenize
from tokenprism.core.tokenization import Tokenization, concatenate
from tokenprism.core.vocabulary import Ints, Kind, spaced_hex
from tokenprism.errors import TokenprismError
from tokenprism.library.results import ChatTokens, DecodedTokens, TextTokens
from tokenprism.limits import SPANNED_BYTES, utf8
from tokenprism.reading.conversation import Conversation, conversation
from tokenprism.reading.id_list import read_ids

Json = Mapping[str, Any]


class Tokenizer:
    """Get one from `tokenprism.load`. It is safe to share between threads.

    In each method, `bos` and `eos` add the tokens that begin and end a sequence, if this tokenizer has them.
    `parse_special` says whether a typed "<|endoftext|>" is that special token, or plain text. It is on by default,
    except for a tokenizer that was loaded from an object which takes such strings as text.
    """

    def __init__(self, loaded: Loaded, *, parse_special: bool = True, caveat: str | None = None) -> None:
        self.loaded, self._parses_special = loaded, parse_special
        self.notes = [caveat] if caveat else []  # on what else the name that it was asked by could mean

    @property
    def name(self) -> str:
        return self.loaded.name

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}, {self.loaded.vocabulary.size:,} tokens>"

    def encode(
        self, text: str, *, bos: bool = False, eos: bool = False, parse_special: bool | None = None
    ) -> list[int]:
        """The IDs of a text."""
        ids: list[int] = self.encode_to_numpy(text, bos=bos, eos=eos, parse_special=parse_special).tolist()
        return ids

    def count(self, text: str, *, bos: bool = False, eos: bool = False, parse_special: bool | None = None) -> int:
        """How many tokens a text has."""
        return len(self.encode_to_numpy(text, bos=bos, eos=eos, parse_special=parse_special))

    def encode_to_numpy(
        self, text: str, *, bos: bool = False, eos: bool = False, parse_special: bool | None = None
    ) -> Ints:
        """The IDs as an array, which for a long text is quicker and smaller than a list."""
        bytes_of(text, limit=None)
        return self._between_ends(self.loaded.for_text(text).run(encode, text, self._parses(parse_special)), bos, eos)

    def encode_with_loss(
        self, text: str, *, bos: bool = False, eos: bool = False, parse_special: bool | None = None
    ) -> tuple[Ints, int]:
        """The same, and how many of the text's bytes became unknown or were dropped."""
        bytes_of(text, limit=None)
        ids, lost = self.loaded.for_text(text).run(encode_with_loss, text, self._parses(parse_special))
        return self._between_ends(ids, bos, eos), lost

    def tokenize(
        self, text: str, *, bos: bool = False, eos: bool = False, parse_special: bool | None = None
    ) -> TextTokens:
        """The tokens of a text, each with its bytes and span, and every change that was made to the text."""
        source, parse_special = bytes_of(text, SPANNED_BYTES), self._parses(parse_special)
        loaded = self.loaded.for_text(text)  # the column keeps it, so that this text is also split and explained there
        tokens = loaded.run(tokenize, text, parse_special)
        if bos or eos:
            before, after = self._ends(bos, eos)
            tokens = concatenate([before, tokens, after])
        column = Column(loaded.name, loaded.title, loaded, source, tokens, parse_special, notes=self.notes)
        return TextTokens(loaded, column, text)

    def truncate(
        self, text: str, max_tokens: int, *, bos: bool = False, eos: bool = False, parse_special: bool | None = None
    ) -> str:
        """The start of a text that fits so many tokens. It ends at a paragraph, a line or a space if one is near."""
        source, limit = bytes_of(text, limit=None), self._room(max_tokens, bos, eos, least=0)
        return source[: self.loaded.run(truncate, source, limit, self._parses(parse_special)).end].decode()

    def split(
        self,
        text: str,
        max_tokens: int,
        overlap: int = 0,
        *,
        bos: bool = False,
        eos: bool = False,
        parse_special: bool | None = None,
    ) -> list[str]:
        """Parts that each fit when encoded alone. Each repeats up to `overlap` tokens of the one before it."""
        source = bytes_of(text, limit=None)
        parts = self.split_spans(source, max_tokens, overlap, bos=bos, eos=eos, parse_special=parse_special)
        return [source[part.start : part.end].decode() for part in parts]

    def split_spans(
        self,
        source: bytes,
        max_tokens: int,
        overlap: int = 0,
        *,
        bos: bool = False,
        eos: bool = False,
        parse_special: bool | None = None,
    ) -> Iterator[Part]:
        """The same parts of a text's UTF-8 bytes, each as its `start`, `end` and `tokens`."""
        limit = self._room(max_tokens, bos, eos, least=1)
        if not (isinstance(overlap, Integral) and 0 <= overlap < limit):
            raise TokenprismError(f"The overlap must be a whole number from 0 to {limit - 1:,}, below the limit.")
        parts = self.loaded.stream(split, source, limit, overlap, self._parses(parse_special))
        return (Part(start, end, tokens + max_tokens - limit) for start, end, tokens in parts)

    def chat(
        self,
        messages: Sequence[Json] | Json | Conversation,
        tools: Sequence[Json] | None = None,
        *,
        add_generation_prompt: bool | None = None,
        continue_final_message: bool = False,
        chat_template_kwargs: Json | None = None,
        parse_special: bool | None = None,
        template: str | None = None,
    ) -> ChatTokens:
        """The tokens of the prompt that the model sees, for some messages or a whole request.

        It ends by opening a reply, unless the last message is continued. `template` is Jinja, in place of the
        tokenizer's own chat format.
        """
        from tokenprism.chat.formats import render_chat  # with Jinja and harmony, which only chats need

        if not isinstance(messages, Conversation):
            messages = conversation(
                messages, tools, add_generation_prompt, continue_final_message, chat_template_kwargs, limited=False
            )
        longest = max((message.text for message in messages.messages), key=len)
        loaded, parse_special = self.loaded.for_text(longest), self._parses(parse_special)
        prompt = render_chat(loaded, messages, parse_special=parse_special, template=template)
        notes = [*prompt.notes, *self.notes]
        column = Column(loaded.name, loaded.title, loaded, prompt.source, prompt.tokens, parse_special, prompt, notes)
        return ChatTokens(loaded, column, messages, prompt)

    def decode(self, ids: Iterable[int] | str, *, choice: str | None = None) -> str:
        """The text of some IDs, with special tokens kept and no clean-up."""
        tokens = self.detokenize(ids, choice=choice)
        tokens.check_ids()
        if tokens.text is None:
            position = first_undecodable(tokens.column)
            token = tokens[position]
            raise TokenprismError(
                f"In {self.name}, these IDs are not UTF-8: ID {token.id} at position {position} is the bytes "
                f"{spaced_hex(token.bytes)}, which leave a character incomplete. `detokenize` shows each token's bytes."
            )
        return tokens.text

    def detokenize(self, ids: Iterable[int] | str, *, choice: str | None = None) -> DecodedTokens:
        """Any IDs as tokens, even if they make no text. They may be a list, an array, or a pasted string.

        `choice` names one of several lists in such a string.
        """
        return DecodedTokens(self.loaded, *read_ids(ids, self.loaded.vocabulary, choice))

    def _parses(self, parse_special: bool | None) -> bool:
        return self._parses_special if parse_special is None else parse_special

    def _room(self, max_tokens: int, bos: bool, eos: bool, least: int) -> int:
        """What a limit leaves for the text."""
        ends = sum(map(len, self._ends(bos, eos)))
        if not isinstance(max_tokens, Integral) or max_tokens < least + ends:
            raise TokenprismError(f"The limit must be a whole number of tokens, and at least {least + ends}.")
        return max_tokens - ends

    def _between_ends(self, ids: Ints, bos: bool, eos: bool) -> Ints:
        if not (bos or eos):
            return ids
        before, after = self._ends(bos, eos)
        return np.concatenate([before.ids, ids, after.ids])

    def _ends(self, bos: bool, eos: bool) -> tuple[Tokenization, Tokenization]:
        vocabulary = self.loaded.vocabulary
        before = Tokenization.markers(vocabulary.bos if bos else [], Kind.BOS)
        return before, Tokenization.markers(vocabulary.eos if eos else [], Kind.EOS)


def bytes_of(text: object, limit: int | None) -> bytes:
    if not isinstance(text, str):
        raise TokenprismError(f"The text must be one string, and this is of type {type(text).__name__}.")
    return utf8(text, limit)
