"""Lists of IDs as people paste them."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tokenprism.errors import TokenprismError
from tokenprism.reading.id_list import ids_of_each, read_ids, read_paste


def parse_ids(pasted, choice=None):
    return read_ids(pasted, None, choice)[0]  # only pieces need a vocabulary


@pytest.mark.parametrize(
    "pasted",
    [
        "[15, 2, 31]",
        "15 2 31",
        "15,2,31,",
        "15; 2; 31",
        "15\t2\t31",
        "\ufeff15\r\n\r\n2\r\n31\r\n",
        "token_id\n15\n2\n31",
        "My Llama 3 IDs\n\n15, 2, 31",
        "ids: 15 2 31",
        "input_ids=15,2,31",
        '"15","2","31"',
        "(15, 2, 31)",
        "[15.0, 2., 31]",
        "tensor([[15,  2,\n         31]], device='cuda:0')",
        "array([15,  2, 31], dtype=int32)",
        "array([15  2 31], shape=(3,), dtype=uint32)",
        "<tf.Tensor: shape=(1, 3), dtype=int32, numpy=array([[15, 2, 31]], dtype=int32)>",
        "[np.int64(15), np.int64(2), np.int64(31)]",
        "[tensor(15, device='cuda:0'), tensor(2, device='cuda:0'), tensor(31)]",
        "input_ids=[15, 2, 31]",
        "Out[7]: [15, 2, 31]",
        '{"count": 3, "text": "a [4]...", "pieces": ["x", "y"], "input_ids": [15, 2, 31]}',
        "```python\n[15, 2, 31]\n```",
        "labels[0]: 15 2 31",
        "[2025-01-02 12:00:00] input_ids: [15, 2, 31]",
        "[02 Jan 2025] [rank 0] loading... done] [15, 2, 31]",
        "2025-01-02 12:00:00,123 INFO [1234] step 7\n2025-01-02 12:00:01,123 INFO [1234] tokens: 15 2 31",
        "I0102 12:00:00.123456 train.py:12] 15 2 31",
        "\x1b[32mINFO\x1b[0m prompt_token_ids: [15, 2, 31], lora_request: None.",
        "'[15, 2, 31]'",
        '{"body": "{\\"ids\\": [15, 2, 31]}"}',
        '[\\"15\\", \\"2\\", \\"31\\"]',
        "    15 -> '0'\n     2 -> '\n'\n    31 -> '[4, 5]'\nTotal number of tokens: 3",
        "{'input_ids': tensor([[15, 2, 31]]), 'token_type_ids': tensor([[0, 0, 0]]), 'mask': tensor([[1, 1, 1]])}",
        "[1234] [15, 2, 31]\n[1234] done",
        "tokens: 3\ntokens: [15, 2, 31]",
        "[(15, 2, 31)]",
        "[Output(index=0, token_ids=(15, 2, 31))]",
        "SamplingParams(stop=[], stop_token_ids=[]), prompt_token_ids: [15, 2, 31]",
        "{'input_ids': [15, 2, 31], 'offset_mapping': [(0, 1), (1, 2), (2, 3)]}",
        '{"tokens": [{"id": 15, "piece": "]"}, {"id": 2, "piece": [195]},\n {"id": 31, "piece": "\\"}"}]}',
        "{'changes': [], 'tokens': [{'id': 15, 'end': 1}, {'id': 2, 'end': 2}, {'id': 31, 'text': None}]}",
        '[{"id": 7, "input_ids": [15, 2, 31]}]',
        '[{"id": 7, "input_ids": "[15, 2, 31]"}]',
        "torch.Size([1, 3])\ntensor([[15, 2, 31]])",
    ],
)
def test_ids_as_people_have_them(pasted):
    assert parse_ids(pasted).tolist() == [15, 2, 31]


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("[[1, 2], [3, 4]]", "2 lists"),
        ("{'chosen_ids': [1, 2], 'rejected_ids': [1, 1]}", "2 lists here: `chosen_ids`, `rejected_ids`"),
        ("[[1, 2], [3, 4", "2 lists"),
        ("1\n2\n#N/A\n4", "`#N/A` at position 2"),
        ("tensor([1, 2, ..., 9])", "shortened"),
        ("[1, 2, 3", "cut short"),
        ("[1, 2] 3 4", "2 lists"),
        ("[1] + [2, 3]", "2 lists"),
        ("((1, 2), (3,))", "2 lists"),
        ("prompt_token_ids=[1, 2], outputs=[Output(token_ids=(3,))]", "`prompt_token_ids`, `token_ids`"),
        ("[0x10, 2]", "`0x10` at position 0"),
        ("[1, f(2), 3]", "`f.2.` at position 1"),
        ("0    9906\n1      11\n2    1917\ndtype: int64", "counts the rows"),
        ("row,id\r\n1,9906\r\n2,11\r\n3,1917\r\n", "counts the rows"),
        ("1 2 cuda:0", "`cuda:0` at position 2"),
        ("cuda:0", "not an ID"),
        ("[1, 2.5]", "`2.5` at position 1"),
        ("[1, None]", "`None` at position 1"),
        ("128,000", "thousands"),
        ("18,630 57,923", "thousands"),
        ("9 906;1917;13", "thousands"),
        ("#N/A,1,2\n3,4,5", "`#N/A` at position 0"),
        ("9" * 30, "not an ID"),
    ],
)
def test_what_is_ambiguous_is_named(pasted, cause):
    with pytest.raises(TokenprismError, match=cause):
        parse_ids(pasted)


@pytest.mark.parametrize(
    "layout",
    [
        str,
        lambda rows: str({"input_ids": rows, "attention_mask": rows}),
        lambda rows: "[" + ", ".join(f"tensor({row})" for row in rows) + "]",
        lambda rows: "\r\n".join(map(str, rows)),
        lambda rows: "\n".join(f"[1234] input_ids[{i}]: {row}" for i, row in enumerate(rows)),
    ],
)
@given(rows=st.lists(st.lists(st.integers(1, 200_000), max_size=3), min_size=2, max_size=4))
def test_no_row_of_a_batch_is_dropped_for_being_short(layout, rows):
    assert [ids.tolist() for ids in ids_of_each(read_paste(layout(rows)).rows, None)] == rows


def test_a_logs_prefix_is_skipped_whole_and_labels_nothing():
    pasted = read_paste("[INFO|trainer.py:2134] step=7 >> [9906, 11]")
    assert (pasted.rows[0].label, pasted.skipped) == ("", ["[INFO|trainer.py:2134] step=7 >>"])


def test_a_list_is_chosen_by_name_and_the_rest_is_named_as_skipped():
    batch = "step 7 {'input_ids': [[1, 2], [3, 4]], 'attention_mask': [[1, 1], [1, 0]]}"
    assert parse_ids(batch, "input_ids[1]").tolist() == [3, 4]
    assert [row.name for row in read_paste(batch).rows] == ["input_ids[0]", "input_ids[1]"]
    assert read_paste(batch).skipped == ["attention_mask", "step 7"]
    assert read_paste(batch, "input_ids[1]").skipped[:2] == ["input_ids[0]", "attention_mask"]
    with pytest.raises(TokenprismError, match="None is named `ids`"):
        parse_ids(batch, "ids")


@pytest.mark.parametrize(
    ("pasted", "rows"),
    [
        ("[(1, 2), (3,)]", [[1, 2], [3]]),
        ("ids: [7], mask: [1, 1]", [[7]]),
        ("(3,)\n[15 2 31]", []),  # a shape is no row of the array below it
        ("tokens: 2\n['a', 'b']", []),
    ],
)
def test_rows_are_read_only_where_no_other_list_is_as_likely(pasted, rows):
    assert [ids.tolist() for ids in ids_of_each(read_paste(pasted).rows, None)] == rows


def test_the_api_names_what_it_skipped_and_reads_its_own_answer(server):
    def answer(ids):
        return server.api.post("/detokenize", json={"tokenizer": "cl100k_base", "ids": ids}).json()

    assert answer("input_ids: [9906, 11], labels: [-100, 11], mask: [1, 1]")["skipped"] == ["labels", "mask"]
    assert "skipped" not in answer("9906 11")
    assert answer(server.api.get("/tokenize?text=Hello,&tokenizers=cl100k_base").text)["text"] == "Hello,"


@pytest.mark.parametrize(
    ("name", "pasted", "text"),
    [
        ("gpt2", "['low', 'Ġtide', 'Ġæ', 'µ', '·']", "low tide 海"),
        ("llama3", 'tokens: ["low", "Ġtide", "<|eot_id|>"]', "low tide<|eot_id|>"),
        ("llama3", "['low', ' tide', ']']", "low tide]"),
        ("mistral-v1", "['▁low', '▁tide', '<0x0A>']", "low tide\n"),
    ],
)
def test_pieces(server, need, name, pasted, text):
    need(name)
    assert server.api.post("/detokenize", json={"tokenizer": name, "ids": pasted}).json()["text"] == text


@given(st.lists(st.integers(-100, 200_000), max_size=8), st.sampled_from([", ", ",", " ", "\n", ";"]))
@example([1, 100, -100], ",")
@example([5, -100, 220], ",")
def test_any_plain_list_is_read_back(ids, separator):
    assert parse_ids(f"[{separator.join(map(str, ids))}]").tolist() == ids
