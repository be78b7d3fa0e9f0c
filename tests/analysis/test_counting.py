"""Counting in bulk gives the maker's number, with fastokens or without."""

import random
import sys
import unicodedata

import pytest

import tokenprism
from makers import maker
from tokenprism.analysis import counting, fast_engine
from tokenprism.core.awkward import awkward_texts
from tokenprism.core.encoding import lacks_a_byte_of
from tokenprism.reading import sources

FAST = "cl100k_base o200k_base o200k_harmony p50k_base llama3 llama4 tekken gpt2 gpt-neox smollm2 roberta-base"


def awkward_text(size, literals=()):
    pick, pieces = random.Random(1), awkward_texts(literals)
    return "".join(pick.choice(pieces) + pick.choice(["", " ", "\n"]) for _ in range(size))


@pytest.mark.parametrize("name", FAST.split())
def test_fastokens_is_the_maker_on_every_character_and_on_awkward_texts(catalog, need, name):
    engine = need(name).engine
    characters = [c for c in map(chr, range(1, sys.maxunicode)) if unicodedata.category(c) not in ("Cs", "Co")]
    # Python may not know the newest characters yet, so the planes that are in use are swept whole.
    characters = [c for c in characters if c < "\U00033500" or "\U000e0000" <= c < "\U000e01f0"]
    texts = ["".join(f"a{c}1" for c in characters[at : at + 500]) for at in range(0, len(characters), 500)]
    texts += awkward_text(20_000, engine.special | engine.added).split("HelloWorld")
    texts = [text for text in texts if not lacks_a_byte_of(engine, text)]
    fast = fast_engine.fast_engine(need(name), True, catalog.files.home)
    assert sum(map(len, fast.encode(texts, checks_all=True))) > 500_000  # it raises if any IDs differ


@pytest.fixture
def small_blocks(monkeypatch, library_home):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 40_001)
    monkeypatch.setattr(fast_engine, "FAST_FROM", dict.fromkeys(fast_engine.FAST_FROM, 0))


@pytest.mark.parametrize("name", ["llama3", "smollm2", "mistral-v1", "t5"])
@pytest.mark.parametrize("parse_special", [True, False])
def test_a_file_read_in_blocks_counts_as_its_whole_text(catalog, need, small_blocks, tmp_path, name, parse_special):
    text = awkward_text(20_000, need(name).engine.special) + "x" * 3_000 + "\x04"
    (tmp_path / "a.txt").write_bytes(text.encode("utf-8-sig"))
    counts = tokenprism.count_files(tmp_path, name, parse_special=parse_special)
    assert counts.totals == {name: len(maker(catalog, name)(text, parse_special))}
    assert counts.lost == [tokenprism.load(name).tokenize(text, parse_special=parse_special).lost]


def test_a_difference_in_a_sample_means_counting_again_by_the_maker(catalog, need, small_blocks, tmp_path, monkeypatch):
    other = fast_engine.fast_engine(need("gpt2"), True, catalog.files.home)
    other._engine = need("llama3").engine
    monkeypatch.setattr(counting, "fast_engine", lambda *_: other)
    (tmp_path / "a.txt").write_bytes((text := awkward_text(5_000)).encode())
    counts = tokenprism.count_files(tmp_path, "llama3")
    assert counts.totals["llama3"] == len(maker(catalog, "llama3")(text, True)) and "counted again" in counts.notes[0]
