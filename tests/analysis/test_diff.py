"""Two tokenizers. Each example is run again here, by the maker's own library."""

import json
import os
import re
from functools import cache
from random import Random

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

import tokenprism
from tokenprism.analysis.diff.hunt import shrink
from vocabularies import bring, fresh_name, llama_style, made

pytestmark = pytest.mark.usefixtures("library_home")
a_few = settings(max_examples=max(int(os.environ.get("TEST_EXAMPLES", 120)) // 40, 2))


@pytest.fixture(scope="module")
def file_of(need, catalog):
    return lambda name: catalog.files.read(need(name).manifest.source)


def swap_two_ids(file, random):
    vocab = file["model"]["vocab"]
    if isinstance(vocab, list):
        i, j = random.sample(range(200, 30_000), 2)
        vocab[i], vocab[j] = vocab[j], vocab[i]
    else:
        one, other = random.sample([token for token, i in vocab.items() if 1000 < i < 30_000], 2)
        vocab[one], vocab[other] = vocab[other], vocab[one]


def drop_a_merge(file, random):
    del file["model"]["merges"][random.randrange(20_000, len(file["model"]["merges"]))]


def move_a_merge(file, random):
    merges = file["model"]["merges"]
    merges.append(merges.pop(random.randrange(300)))


def drop_a_token(file, random):
    vocab = file["model"]["vocab"]
    token = random.choice([token for token, i in vocab.items() if i > 10_000])
    vocab["[gone]"] = vocab.pop(token)


def change_a_score(file, random):
    file["model"]["vocab"][random.randrange(200, 5_000)][1] -= 40


def flip_a_flag(file, random):
    random.choice(file["added_tokens"])[random.choice(["lstrip", "rstrip", "single_word"])] ^= True


def add_a_normalizer(file, random):
    file["normalizer"] = {"type": random.choice(["NFC", "NFD", "NFKC", "Lowercase"])}


def add_a_split(file, random):
    step = random.choice([{"type": "Digits", "individual_digits": True}, {"type": "Punctuation"}])
    file["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [step, file["pre_tokenizer"]]}


@cache
def theirs_and_ours(original):
    return (library := tokenizers.Tokenizer.from_buffer(original)), tokenprism.load(library)


def diff_of_json(original, file):
    (library, ours), changed = theirs_and_ours(original), tokenizers.Tokenizer.from_str(json.dumps(file))
    answer = tokenprism.diff(ours, changed).to_dict()
    for finding in answer["findings"]:
        for example in filter(None, [finding["example"], *finding["more_examples"]]):
            a, b = (each.encode(example["text"], add_special_tokens=False).ids for each in (library, changed))
            assert a == example["a"] != example["b"] == b
    return answer["findings"]


@pytest.mark.parametrize(
    ("name", "plant", "kind"),
    [
        ("gpt2", swap_two_ids, "renumbered_tokens"),
        ("bert-base-uncased", swap_two_ids, "renumbered_tokens"),
        ("t5", swap_two_ids, "renumbered_tokens"),
        ("gpt2", drop_a_merge, "merges"),
        ("gpt2", move_a_merge, "merges"),
        ("bert-base-uncased", drop_a_token, "missing_tokens"),
        ("t5", change_a_score, "scores"),
        ("smollm2", flip_a_flag, "special_tokens"),
        ("smollm2", add_a_normalizer, "normalizer"),
        ("gpt2", add_a_split, "pre_tokenizer"),
    ],
)
@a_few
@given(random=st.integers().map(Random))
def test_a_planted_change_gets_a_true_example(file_of, name, plant, kind, random):
    plant(file := json.loads(file_of(name)), random)
    [finding] = diff_of_json(file_of(name), file)
    assert finding["kind"] == kind and finding["example"] and len(finding["example"]["text"]) < 30


def test_a_merge_that_is_never_made_is_said_to_be_harmless(file_of):
    file = json.loads(file_of("gpt2"))
    file["model"]["merges"].append("Ġth e")
    [finding] = diff_of_json(file_of("gpt2"), file)
    assert finding["example"] is None and "No text can show it" in finding["message"]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda file: file["added_tokens"][0].update(special=False), "special_tokens"),
        (lambda file: file.update(post_processor=None), "bos_eos"),
        (lambda file: file.update(decoder={"type": "Fuse"}), "decoding"),
    ],
)
def test_what_no_plain_text_shows(file_of, change, kind):
    change(file := json.loads(file_of("bert-base-uncased")))
    assert [(each["kind"], each["example"]) for each in diff_of_json(file_of("bert-base-uncased"), file)] == [
        (kind, None)
    ]


def test_swapped_pieces_are_found_and_marked_on_the_text_page(file_of, server):
    proto = sentencepiece_model_pb2.ModelProto.FromString(file_of("mistral-v1"))
    the, of = (next(piece for piece in proto.pieces if piece.piece == text) for text in ("▁the", "▁of"))
    (the.piece, the.score), (of.piece, of.score) = (of.piece, of.score), (the.piece, the.score)
    name = made(bring(server, data := proto.SerializeToString()))
    [finding] = server.api.post("/diff/tokenizers", json={"a": "mistral-v1", "b": name}).json()["findings"]
    assert finding["example"]["b"] == SentencePieceProcessor(model_proto=data).encode(finding["example"]["text"])
    query = {"text": "end of all the days", "tokenizers": ["mistral-v1", name], "differences": "on"}
    assert "2 differences" in server.api.get("/", params=query).text


def test_a_pieces_type_and_a_saved_dropout_are_named(file_of, tmp_path):
    proto = sentencepiece_model_pb2.ModelProto.FromString(file_of("mistral-v1"))
    next(piece for piece in proto.pieces if piece.piece == "▁admit").type = proto.SentencePiece.UNUSED
    (tmp_path / "unused.model").write_bytes(proto.SerializeToString())
    [finding] = tokenprism.diff("mistral-v1", tmp_path / "unused.model").findings
    assert "` admit` is marked as unused" in finding.message and finding.examples[0].text == "admit"
    (file := json.loads(file_of("gpt2")))["model"]["dropout"] = 0.3
    (tmp_path / "dropout.json").write_text(json.dumps(file))
    assert "`dropout` is saved" in tokenprism.diff("gpt2", tmp_path / "dropout.json").findings[0].message


def test_spelling_and_saving_make_no_difference(file_of, server):
    resaved = tokenizers.Tokenizer.from_buffer(file_of("gpt2")).to_str(pretty=True).encode()
    for a, b in [("gpt2", made(bring(server, resaved))), ("llama3", made(bring(server, file_of("llama3"))))]:
        answer = server.api.post("/diff/tokenizers", json={"a": a, "b": b, "text": "Tide"}).json()
        assert (answer["same"], answer["findings"]) == (True, []) and "no proof" in answer["message"]
        assert answer["texts_tried"] > 1_000 and "Your text gets the same IDs" in answer["message"]


def test_a_converted_model_is_compared_by_its_bytes(file_of):
    converted = tokenizers.Tokenizer.from_buffer(llama_style(file_of("mistral-v1"), prepend=True))
    compared = {each["what"]: each["same"] for each in tokenprism.diff("mistral-v1", converted).to_dict()["compared"]}
    assert compared["Vocabulary"] and not compared["Normalizer"]


def test_legacy_differs_after_a_special_token(need):
    need("llama2")
    [finding] = tokenprism.diff("llama2", "llama2-legacy").findings
    assert finding.kind == "normalizer" and finding.examples[0].text.startswith("<")


def test_the_users_text_is_shrunk_to_what_differs():
    answer = tokenprism.diff("mistral-v1", "mistral-v1-legacy", text="low tide " * 5000 + "</s>Ebb" + " flood" * 5000)
    assert re.search(r"`</?s>\w` is enough", answer.to_dict()["message"])
    assert shrink("x =  1", lambda text: "  1" in text) == "  1"


def test_a_changed_template_is_quoted(file_of, server):
    template = "{% for m in messages %}{{ m.role }}:{{ m.content }}{% endfor %}"
    a, b = (
        made(bring(server, file_of("gpt2"), files={"template": ("t.jinja", text)}))
        for text in (template, template.replace(":", "="))
    )
    [finding] = server.api.post("/diff/tokenizers", json={"a": a, "b": b}).json()["findings"]
    assert (
        finding["kind"] == "chat_template"
        and "`user: Hi `" in finding["message"]
        and "`user= Hi `" in finding["message"]
    )


def test_unrelated_tokenizers_get_their_overlap(need, catalog):
    a, b = (set(filter(None, need(name).vocabulary.tokens)) for name in ("gpt2", "smollm2"))
    answer = tokenprism.diff("gpt2", "smollm2").to_dict()
    totals = [sum(row[column] for row in answer["overlap"]) for column in ("shared", "only_a", "only_b")]
    assert answer["verdict"] == "unrelated" and totals == [len(a & b), len(a - b), len(b - a)]


def test_transformers_reading_of_a_stored_folder_is_stored_once(file_of, server):
    config = ("tokenizer_config.json", json.dumps({"tokenizer_class": "GPT2Tokenizer"}))
    name = made(bring(server, file_of("smollm2"), files={"config": config}, name=fresh_name()))
    first, again = (server.api.post(f"/tokenizers/{name}/transformers").json() for _ in range(2))
    assert first == again and first["base"] == name
    assert server.ids("x =  1", first["name"]) == [104, 446, 216, 216, 33]
    assert "has no reading" in server.api.post("/tokenizers/llama3/transformers").json()["detail"]
