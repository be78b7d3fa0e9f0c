"""The figures of many samples in one tokenizer: the same as `tokenize` and `chat` give, but found in bulk."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np

from tokenprism.analysis.fast_engine import DisagreementError, FastEngine
from tokenprism.catalog.loaded import InProcess
from tokenprism.chat.formats import render_chat
from tokenprism.chat.markers import doubled_bos_notes, markers_of, typed_markers
from tokenprism.chat.prompt import Span
from tokenprism.chat.templated.config import chat_config
from tokenprism.chat.templated.many import ManyChats
from tokenprism.chat.templated.passing import ChatTemplate
from tokenprism.chat.templated.render import overlapping
from tokenprism.core.align.alignment import align
from tokenprism.core.encoding import chunks_in, encode_chunk, encode_with_loss
from tokenprism.core.literals import Literals
from tokenprism.core.vocabulary import Ints, Kind
from tokenprism.errors import TokenprismError
from tokenprism.lazy import cached_property
from tokenprism.reading.conversation import Conversation
from tokenprism.reading.datasets.shapes import Completion, Labelled, Sample
from tokenprism.reading.sources import Source

UNTOLD = -1  # in place of a number of trained tokens
_CHUNKS_AT_ONCE = 400


class Measures:
    """An item for each sample."""

    def __init__(self, count: int, vocabulary_size: int) -> None:
        self.tokens, self.lost, self.size, self.trained_until = np.zeros((4, count), np.int64)
        self.trained = np.full(count, UNTOLD, np.int64)
        self.has_special, self.doubles_bos = np.zeros((2, count), np.bool_)
        self.refusals: dict[int, str] = {}
        self.uses = np.zeros(vocabulary_size, np.int64)  # of each ID, by all the samples together
        self.omissions = Counter[str]()  # what a template leaves out, and of how many chats
        self.is_estimate = False


class Measurer:
    def __init__(
        self, tokenizer: InProcess, load_fast: Callable[[], FastEngine | None], samples: Sequence[Sample]
    ) -> None:
        """`load_fast` is called only if there is text for it. A maker's chat formatter does its own encoding."""
        self._tokenizer, self._engine, self._load_fast = tokenizer, tokenizer.engine, load_fast
        self._vocabulary, self._samples = tokenizer.vocabulary, samples
        self._measures = Measures(len(samples), len(self._vocabulary.tokens))
        self._ids: dict[int, Ints] = {}  # by sample
        self._templates: dict[bool, tuple[ManyChats | None, frozenset[str]]] = {}

    @cached_property
    def _fast(self) -> FastEngine | None:
        return self._load_fast()

    def measure(self) -> Measures:
        texts: dict[int, str] = {}
        replies: dict[int, list[Span]] = {}  # of bytes
        for i, sample in enumerate(self._samples):
            if isinstance(sample, str):
                texts[i] = sample
                continue
            with self._or_refused(i):
                match sample:
                    case Completion():
                        texts[i], replies[i] = sample.text, [(sample.prompt_size, len(sample.text.encode()))]
                    case Conversation():
                        self._take_chat(i, sample, texts, replies)
                    case Labelled():
                        self._take_ids(i, sample)
                    case Source():
                        self._take_long_text(i, sample)
        self._encode(texts)
        for i, spans in replies.items():
            if i in self._ids:
                self._set_trained(i, self._tokens_in(texts[i], self._ids[i], spans))
        # Encoding has left each string with its UTF-8 at hand, so this is the cheapest time to ask for it.
        plain = [i for i in texts if not isinstance(self._samples[i], Conversation)]
        self._measures.size[plain] = [len(texts[i].encode()) for i in plain]
        self._count_ids(texts)
        for many, _ in self._templates.values():
            self._measures.omissions.update(many.omissions if many else ())
        return self._measures

    @contextmanager
    def _or_refused(self, i: int) -> Iterator[None]:
        try:
            yield
        except DisagreementError:
            raise
        except TokenprismError as error:
            self._measures.refusals[i] = str(error)

    def _encode(self, texts: dict[int, str]) -> None:
        for (i, text), ids in zip(texts.items(), self._by_fastokens(list(texts.values())), strict=True):
            if ids is not None:
                self._ids[i] = ids
                continue
            with self._or_refused(i):
                self._ids[i], self._measures.lost[i] = encode_with_loss(self._engine, text, parse_special=True)

    def _by_fastokens(self, texts: list[str]) -> list[Ints | None]:
        return self._fast.encode(texts) if texts and self._fast else [None] * len(texts)

    def _take_chat(self, i: int, chat: Conversation, texts: dict[int, str], replies: dict[int, list[Span]]) -> None:
        """A template's prompt is left to be encoded with the other texts, unless something in it is unusual."""
        measures, (many, markers) = self._measures, self._template_for(chat)
        measures.has_special[i] = any(typed_markers(markers, chat))
        if many and not measures.has_special[i] and not any("weight" in message.raw for message in chat.messages):
            source, spans = many.write(chat)
            texts[i] = source.decode()
            if spans is not None:
                replies[i] = spans
        else:
            prompt = render_chat(self._tokenizer, chat)
            measures.tokens[i], measures.lost[i] = len(prompt.tokens), prompt.tokens.lost
            measures.doubles_bos[i] = bool(doubled_bos_notes(prompt, self._vocabulary))
            measures.is_estimate |= prompt.estimate
            self._ids[i] = prompt.tokens.ids[prompt.tokens.kinds != Kind.FRAMING]
            if prompt.replies is not None:
                self._set_trained(i, prompt.replies)
        measures.size[i] = chat.text_size

    def _template_for(self, chat: Conversation) -> tuple[ManyChats | None, frozenset[str]]:
        if (has_tools := bool(chat.tools)) not in self._templates:
            config = chat_config(self._tokenizer) if self._tokenizer.manifest.chat_format == "template" else None
            source = config and config.template(tools=has_tools)
            markers = markers_of(self._engine, source or "")
            many = ManyChats(ChatTemplate(source, config.tokens), markers) if config and source else None
            self._templates[has_tools] = many, markers
        return self._templates[has_tools]

    def _take_ids(self, i: int, sample: Labelled) -> None:
        ids, vocabulary = sample.ids, self._vocabulary
        absent = vocabulary.kinds_of(ids) == Kind.UNASSIGNED
        if absent.any():
            at = int(absent.argmax())
            raise TokenprismError(f"The ID {ids[at]} at position {at:,} is {vocabulary.why_absent(int(ids[at]))}.")
        self._ids[i], self._measures.size[i] = ids, vocabulary.lengths[ids].sum()
        if (is_trained := sample.is_trained) is not None:
            self._measures.trained[i] = is_trained.sum()
            self._measures.trained_until[i] = np.flatnonzero(is_trained).max(initial=-1) + 1

    def _take_long_text(self, i: int, source: Source) -> None:
        """Its IDs are counted as they come, and not kept."""
        engine, measures, special = self._engine, self._measures, Literals(self._engine.special)
        chunks, uses = enumerate(chunks_in(engine, source.blocks())), np.zeros_like(measures.uses)
        while batch := dict(islice(chunks, _CHUNKS_AT_ONCE)):
            encoded = [
                encode_chunk(engine, text, True, first=number == 0) if quick is None else (quick, 0)
                for (number, text), quick in zip(batch.items(), self._by_fastokens(list(batch.values())), strict=True)
            ]
            ids = np.concatenate([ids for ids, _ in encoded])
            uses += np.bincount(ids, minlength=len(uses))
            measures.size[i] += sum(len(text.encode()) for text in batch.values())
            measures.lost[i] += sum(lost for _, lost in encoded)
            measures.has_special[i] |= any(any(special.find(text)) for text in batch.values())
            measures.doubles_bos[i] |= len(self._doubled_bos(ids)) > 0
        measures.tokens[i], measures.uses = uses.sum(), measures.uses + uses

    def _tokens_in(self, text: str, ids: Ints, spans: list[Span]) -> list[Span]:
        spans = [(start, end) for start, end in spans if start < end]
        if not spans or not len(ids):
            return []
        tokens = align(self._engine, text, ids, parse_special=True)
        return overlapping(tokens.starts, tokens.ends, spans)

    def _set_trained(self, i: int, replies: list[Span]) -> None:
        self._measures.trained[i] = sum(stop - first for first, stop in replies)
        self._measures.trained_until[i] = replies[-1][1] if replies else 0

    def _count_ids(self, texts: dict[int, str]) -> None:
        measures, numbers = self._measures, np.fromiter(self._ids, np.int64, len(self._ids))
        counts = np.fromiter(map(len, self._ids.values()), np.int64, len(numbers))
        ids, ends = np.concatenate([np.zeros(0, np.uint32), *self._ids.values()]), counts.cumsum()
        measures.tokens[numbers] = np.maximum(measures.tokens[numbers], counts)  # an estimate has more than its IDs
        uses = np.bincount(ids, minlength=len(measures.uses))
        measures.uses += uses

        pairs = self._doubled_bos(ids)
        owners = ends.searchsorted(pairs, "right")
        measures.doubles_bos[numbers[owners[pairs + 1 < ends[owners]]]] = True
        if used := [token_id for token_id in self._engine.special.values() if uses[token_id]]:
            special = Literals(self._engine.special)
            for i in set(numbers[ends.searchsorted(np.flatnonzero(np.isin(ids, used)), "right")].tolist()):
                if isinstance(self._samples[i], str | Completion):
                    measures.has_special[i] = any(special.find(texts[i]))  # and not just an unknown token

    def _doubled_bos(self, ids: Ints) -> Ints:
        """Where BOS is followed by another. One that is also EOS may well be."""
        bos, eos = self._vocabulary.bos, self._vocabulary.eos
        places = np.flatnonzero(ids == bos[0]) if bos and bos[0] not in eos else np.zeros(0, np.int64)
        doubled: Ints = places[:-1][np.diff(places) == 1]
        return doubled
