"""A model's folder or repository: its own vocabulary file, with every token and setting that its configs declare."""

import json
import re
import shutil
from functools import cache
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from makers import read_ranks, sentencepiece_pair
from promises import check_promises
from texts import fragments
from tokenprism import TokenprismError, load
from tokenprism.catalog.address import HubAddress
from tokenprism.library.tokenizer import Tokenizer as Ours
from tokenprism.workshop.fetching import from_hub
from tokenprism.workshop.workshop import Workshop
from vocabularies import BYTES, llama_style, rank_file, tiny_json

pytestmark = pytest.mark.usefixtures("library_home")

FOLDERS = Path(__file__).parents[1] / "folders"
REPOSITORIES = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "google/flan-t5-small",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "dslim/bert-base-NER",
    "openai/whisper-tiny",
    "openai-community/gpt2",
    "EleutherAI/pythia-70m",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
DECLARED = ["<|user|>", "<|end|>", "<|im_end|>", "[BOS]", "<|en|>", "<|0.02|>", "<|padding|>", "[MASK]", "[PAD]", "M K"]
texts = st.lists(fragments | st.sampled_from(DECLARED), max_size=16).map("".join)


def with_ends(theirs, text):
    """The IDs with all that the post-processor adds, or where it adds none at one end, the config's token there."""
    plain, framed = theirs.encode(text, add_special_tokens=False), theirs("a", return_special_tokens_mask=True)
    is_added = framed["special_tokens_mask"]
    before, after = (
        framed["input_ids"][: is_added.index(0)],
        framed["input_ids"][len(is_added) - is_added[::-1].index(0) :],
    )
    named = [[] if token is None else [token] for token in (theirs.bos_token_id, theirs.eos_token_id)]
    return plain, (before or named[0]) + plain + (after or named[1])


def check(ours, text, plain, framed):
    assert ours.encode(text) == plain and ours.encode(text, bos=True, eos=True) == framed
    result = ours.tokenize(text, bos=True, eos=True).to_dict()
    assert [token["id"] for token in result["tokens"]] == framed
    check_promises(text, result)


@pytest.fixture(scope="module", params=REPOSITORIES)
def repository(request, catalog, library_home):
    """As it is brought, and as the catalogue has it if it does, beside transformers' reading of the file as it is."""
    name = request.param
    unsaved = Workshop(catalog).read(from_hub(HubAddress(name), 60))
    theirs = (AutoTokenizer if "NER" in name else PreTrainedTokenizerFast).from_pretrained(name)
    if "gpt2" in name:
        theirs.eos_token = "<|endoftext|>"  # which only its class says
    listed = [Ours(catalog.load(m.name)) for m in catalog.manifests.values() if m.hub == name]
    return [Ours(catalog.load_unsaved(unsaved, "brought", "")), *listed], theirs


@given(text=texts)
def test_a_repository_equals_its_own_file_with_its_configs_tokens(repository, text):
    readings, theirs = repository
    for ours in readings:
        check(ours, text, *with_ends(theirs, text))


def expected(folder):
    return json.loads((FOLDERS / folder / "expected.json").read_text("utf-8"))


@cache
def loaded(folder):
    return load(FOLDERS / folder, pattern=expected(folder).get("pattern", ""))


@pytest.mark.parametrize("folder", sorted(path.name for path in FOLDERS.iterdir()))
def test_each_folders_own_example(folder):
    case = expected(folder)
    assert loaded(folder).encode(case["text"], bos=case["bos_eos"], eos=case["bos_eos"]) == case["ids"]


@cache
def oracle(folder):
    """A function from a text to its IDs without BOS and EOS, and with them."""
    path = FOLDERS / folder
    if folder in ("four-prefix-tokens", "vocab-txt"):
        theirs = (AutoTokenizer if folder == "vocab-txt" else PreTrainedTokenizerFast).from_pretrained(path)
        return lambda text: with_ends(theirs, text)
    config = json.loads((path / "tokenizer_config.json").read_text())
    special = {token["content"]: int(i) for i, token in config["added_tokens_decoder"].items()}
    if folder == "ranks-with-config":
        ranks, pattern = read_ranks((path / "tiktoken.model").read_bytes()), expected(folder)["pattern"]
        encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special)

        def encode(text):
            return encoding.encode(text, allowed_special="all")
    else:
        spaced, bare = sentencepiece_pair((path / "tokenizer.model").read_bytes())

        def encode(text):
            text = re.sub(r"(<\|(?:user|end|assistant)\|>)[^\S\x1c-\x1f]+", r"\1", text)
            parts = re.split(f"({'|'.join(map(re.escape, special))})", text)
            ids = [[special[part]] if i % 2 else (bare if i else spaced).encode(part) for i, part in enumerate(parts)]
            return [token_id for some in ids for token_id in some]

    return lambda text: (ids := encode(text), [special[config["bos_token"]], *ids, special[config["eos_token"]]])


@pytest.mark.parametrize("folder", sorted(path.name for path in FOLDERS.iterdir()))
@given(text=texts)
def test_each_folder_equals_its_makers_library(folder, text):
    check(loaded(folder), text, *oracle(folder)(text))


@pytest.fixture
def folder_of(tmp_path):
    """folder_of(name=bytes or JSON, …), with each _ before an ending for a dot. Or a repository's files."""

    def make(repository=None, *names, config=None, **files):
        for name in names:
            shutil.copy(hf_hub_download(repository, name), tmp_path / name)
        for name, content in (files | ({"tokenizer_config_json": config} if config else {})).items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            (tmp_path / ".".join(name.rsplit("_", 1))).write_bytes(data)
        return tmp_path

    return make


def listed(**tokens):
    return {"added_tokens_decoder": {i[1:]: {"special": True, **token} for i, token in tokens.items()}}


@pytest.fixture(params=["tokenizer_json", "tokenizer_model", "tiktoken_model", "tekken_json"])
def any_format(request, catalog):
    """A file of each format, its name, and the first ID that it leaves free."""
    if request.param == "tokenizer_json":
        return {request.param: tiny_json()}, 3
    if request.param == "tiktoken_model":
        return {request.param: rank_file(BYTES)}, 256
    name, size = ("tekken", 131072) if request.param == "tekken_json" else ("mistral-v1", 32000)
    return {request.param: catalog.files.read(catalog.manifests[name].source)}, size


def test_every_place_that_declares_a_token_counts_on_every_format(folder_of, any_format):
    file, free = any_format
    config = listed(**{f"_{free + 4}": {"content": "<one>", "lstrip": True, "rstrip": True}})
    config |= {"pad_token": "<three>", "additional_special_tokens": ["<four>"]}
    more = {"added_tokens_json": {"<two>": free + 1}, "special_tokens_map_json": {"mask_token": {"content": "<five>"}}}
    ours = load(folder_of(config=config, **more, **file), pattern="gpt2")
    assert ours.encode("<two> \xa0<one>\n <three>") == [free + 1, free + 4, free + 5]
    assert ours.encode("<five><four>") == [free + 6, free + 7]
    assert [change.cause for change in ours.tokenize("<two>\xa0<one>\u3000").changes] == ["swallowed"] * 2
    assert ours.encode("<two>", parse_special=False) == [free + 1] and free + 4 not in ours.encode(
        "<one>", parse_special=False
    )


@pytest.mark.parametrize(
    ("name", "file", "token_id"),
    [
        ("mistral-v3", "tokenizer_model", 20),
        ("mistral-v1", "tokenizer_model", 31990),
        ("tekken", "tekken_json", 500),
        ("smollm2", "tokenizer_json", 5),
        ("gpt2", "tokenizer_json", 50255),
        ("t5", "tokenizer_json", 32000),
    ],
)
def test_a_config_renames_a_token(folder_of, need, catalog, name, file, token_id):
    data = catalog.files.read(need(name).manifest.source)
    ours = load(folder_of(config=listed(**{f"_{token_id}": {"content": "<mine>"}}), **{file: data}))
    assert ours.encode("<mine>") == [token_id] and ours.decode([token_id]) == "<mine>"
    assert ours.encode("Hello world") == Ours(need(name)).encode("Hello world")


def test_a_token_that_the_vocabulary_has_is_cut_out_as_itself(folder_of, catalog):
    model = catalog.files.read(catalog.manifests["mistral-v1"].source)
    piece = sentencepiece.SentencePieceProcessor(model_proto=model).piece_to_id
    config = {"additional_special_tokens": ["ell", "▁the"]} | listed(_32000={"content": "an", "single_word": True})
    ours = load(folder_of(config=config, tokenizer_model=model))
    assert ours.encode("Hello") == [piece("▁H"), piece("ell"), piece("o")]
    assert ours.encode("▁the") == [piece("▁the")]
    assert 32000 in ours.encode("an, ") and 32000 not in ours.encode("and")


def test_add_prefix_space_on_roberta(folder_of):
    for names in (["vocab.json", "merges.txt", "config.json"], ["tokenizer.json"]):
        folder = folder_of("FacebookAI/roberta-base", *names, config={"add_prefix_space": True})
        assert load(folder).encode("Hello world") == [20920, 232]


@pytest.mark.parametrize("config", [{"legacy": False}, {"legacy": True}, {"add_prefix_space": False}])
def test_legacy_and_the_leading_space_in_llamas_json_are_sentencepieces(folder_of, catalog, config):
    model = catalog.files.read(catalog.manifests["mistral-v1"].source)
    spaced, bare = sentencepiece_pair(model)
    first = bare if "add_prefix_space" in config else spaced
    ours = load(folder_of(config=config, tokenizer_json=llama_style(model, prepend=True)))
    assert ours.encode("one<s>two") == [
        *first.encode("one"),
        1,
        *(spaced if config.get("legacy") else bare).encode("two"),
    ]
    assert ours.decode(ours.encode("one two")) == "one two"


@pytest.mark.parametrize(
    ("repository", "lowers"),
    [("google-bert/bert-base-cased", True), ("google-bert/bert-base-uncased", False), ("google-t5/t5-small", True)],
)
def test_do_lower_case(folder_of, repository, lowers):
    ours = load(folder_of(repository, "tokenizer.json", config={"do_lower_case": lowers}))
    assert (ours.encode("Hello") == ours.encode("hello")) == lowers


@pytest.mark.parametrize(
    ("repository", "model", "text"),
    [
        ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model", "Hello <mask> wörld 馬"),
        ("google/flan-t5-small", "spiece.model", "A<extra_id_0> b</s>c"),
    ],
)
def test_a_model_file_whose_class_numbers_its_tokens_otherwise(folder_of, repository, model, text):
    ours = load(folder_of(repository, model, "config.json", "tokenizer_config.json"))
    assert ours.encode(text, bos=True, eos=True) == Tokenizer.from_pretrained(repository).encode(text).ids


def test_a_bare_vocabulary_says_what_was_guessed(folder_of):
    vocabulary = Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_bytes().replace(b"\n", b"\r\n")
    ours = load(folder_of(vocab_txt=b"\xef\xbb\xbf" + vocabulary))
    assert ours.encode("Hello") == Tokenizer.from_pretrained("google-bert/bert-base-cased").encode("Hello").ids[1:-1]
    assert "has capitals" in ours.loaded.manifest.notes[0]


def test_whisper(need):
    ours = load(need("whisper").name)
    assert ours.encode("Hi", bos=True, eos=True) == [50258, 50363, 17155, 50257]
    assert ours.decode([17155, 50256, 17155]) == "HiHi"


def test_an_end_of_word_suffix_decodes_as_a_space():
    clip = Tokenizer(models.BPE({"a": 0, "a</w>": 1, "b</w>": 2}, [], end_of_word_suffix="</w>"))
    clip.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), pre_tokenizers.ByteLevel(False)])
    assert load(clip).decode(clip.encode("aa b").ids) == "aa b"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"tokenizer_json": b"version https://git-lfs", "tokenizer_config_json": {}},
            "tokenizer.json: This is a Git LFS",
        ),
        (
            {"tokenizer_json": tiny_json(), "tokenizer_config_json": b'{"pad_token": "'},
            "config.json: .* stops half way",
        ),
        ({"vocab_json": {"a": 0}}, "Bring its merges.txt"),
        ({"tokenizer_json": tiny_json(), "added_tokens_json": {"<x>": 10**10}}, "largest allowed"),
    ],
)
def test_a_damaged_file_is_never_passed_over(folder_of, files, cause):
    with pytest.raises(TokenprismError, match=cause):
        load(folder_of(**files))
