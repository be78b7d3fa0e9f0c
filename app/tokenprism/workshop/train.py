"""Train a byte-level BPE with Hugging Face's trainer, keeping protected tokens out of every merge."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from tokenprism.core.chunks import AFTER_WORD, Cuts
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.formats.format import Unsaved
from tokenprism.formats.options import Options
from tokenprism.formats.patterns import ONIGURUMA, named_pattern, protecting
from tokenprism.formats.problems import Problem
from tokenprism.formats.tokenizer_json.pipeline import spell_bytes
from tokenprism.sandbox import report_step
from tokenprism.steps import Step

LARGEST_VOCABULARY = 500_000
_CHUNK_CHARS = 4_000


def train(corpus: str, vocab_size: int, pattern: str, protected: list[str]) -> Unsaved:
    protected = list(dict.fromkeys(protected))
    if not corpus.strip() or not all(protected):
        raise TokenprismError(
            "A protected token is empty. Remove it." if corpus.strip() else "There is no text to train on."
        )
    longer = [spell_bytes(token.encode()) for token in protected if len(token.encode()) > 1]
    if not 256 + len(longer) <= vocab_size <= LARGEST_VOCABULARY:
        raise TokenprismError(
            f"The size must be from {256 + len(longer)}, for the 256 bytes and the protected tokens, "
            f"to {LARGEST_VOCABULARY:,}."
        )
    pattern = ONIGURUMA.get(name := named_pattern(pattern), name)
    if re.search(r"\d\}\+", pattern):
        raise TokenprismError(
            "In a tokenizer.json, `{1,3}+` means repeated, where tiktoken reads it as possessive. Drop that +."
        )
    tokenizer = Tokenizer(models.BPE(ignore_merges=True))
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=vocab_size - len(longer), initial_alphabet=alphabet, show_progress=False)
    # The trainer never sees a protected token, so no merge holds one. Later it is a pre-token, and so taken whole.
    tokenizer.pre_tokenizer = _pre_tokenizer(pattern, protected, "removed")
    with library_errors("Training failed"):
        tokenizer.train_from_iterator(_chunks(corpus, protected), trainer)
    tokenizer.pre_tokenizer = _pre_tokenizer(pattern, protected, "isolated")
    file = json.loads(tokenizer.to_str())
    vocab = file["model"]["vocab"]
    for token in longer:
        vocab.setdefault(token, len(vocab))
    short = f"The text had merges for only {len(vocab):,} tokens, not {vocab_size:,}. More text would give more."
    problems = [Problem("small_corpus", "remark", short)] if len(vocab) < vocab_size else []
    return Unsaved(json.dumps(file, ensure_ascii=False).encode(), Options("tokenizer.json"), problems=problems)


def _pre_tokenizer(pattern: str, protected: list[str], fate: Literal["removed", "isolated"]) -> pre_tokenizers.Sequence:
    splits = [(pattern, "isolated")]
    if protected:
        for_protected, for_the_rest = protecting(protected, pattern)
        splits = [(for_protected, fate), (for_the_rest, "isolated")]
    with library_errors("The pattern can't be used"):
        stages = [pre_tokenizers.Split(Regex(text), behavior) for text, behavior in splits]
    return pre_tokenizers.Sequence([*stages, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])


def _chunks(corpus: str, protected: list[str]) -> Iterator[str]:
    chunks = Cuts.sparing(AFTER_WORD, [], protected).split(corpus, _CHUNK_CHARS)
    for i, chunk in enumerate(chunks):
        if i % 64 == 0:
            report_step(Step("Counting words", i / len(chunks)))
        yield chunk
    report_step(Step("Learning merges"))
