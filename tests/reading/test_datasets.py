"""Data sets as people save them."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skipping import need_extra
from texts import texts
from tokenprism.errors import TokenprismError
from tokenprism.reading.datasets import json_files
from tokenprism.reading.datasets.dataset import Choices, Dataset
from tokenprism.reading.datasets.shards import Row
from tokenprism.reading.folder_walk import not_ignored
from tokenprism.reading.sources import of_bytes, of_paths

TEXTS = ["The tide, at noon; is low", 'He said "ebb"', "馬關", "one\ntwo"]
ROWS = [{"id": i, "text": text, "lang": "en"} for i, text in enumerate(TEXTS)]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(rows=ROWS, **dialect):
    writer = csv.DictWriter(buffer := io.StringIO(), list(rows[0]), **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def rows_of(sources, **choices):
    rows = [row for sized in Dataset(sources, Choices(**choices)).shards() for row in sized.shard.rows()]
    return [row.samples[0] for row in rows if isinstance(row, Row)], [
        row[0].line for row in rows if not isinstance(row, Row)
    ]


def read(name, data, **choices):
    """The samples, and the lines of the bad rows."""
    return rows_of([of_bytes(data.encode() if isinstance(data, str) else data, name)], **choices)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", LINES),
        ("A.JSONL", "\ufeff" + LINES.replace("\n", "\r\n\r\n").replace('"text"', '"Text"')),
        ("a.jsonl", LINES.replace("\n", "\r").rstrip()),
        ("a.jsonl", LINES.encode("utf-16")),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", LINES.replace('"en"', "NaN")),
        ("a.jsonl", json.dumps(ROWS)),
        ("a.json", json.dumps(ROWS, indent=2).replace("\n", "\r\n")),
        ("a.json", "[\n" + LINES.replace("\n", ",\n") + "]"),
        ("a.json", json.dumps({"version": 1, "data": ROWS}, indent=1)),
        ("a.json", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.json", json.dumps(TEXTS)),
        ("a.csv", table()),
        ("a.csv", "\ufeff" + table(delimiter=";", lineterminator="\r\n\r\n").replace("text", "TEXT")),
        ("a.csv", "Tides, by the hour\n\n" + table()),
        ("a.csv", "sep=;\nTides;;\n;;\n" + table(delimiter=";")),
        ("a.csv", table([{"text": text} for text in TEXTS])),
        ("a.csv", table([{"said": text} for text in TEXTS])),
        ("a.csv", table(delimiter="\t").encode("utf-16")),
        ("a.tsv.gz", gzip.compress(table(delimiter="\t").encode())),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_the_same_rows_however_they_are_saved(name, data):
    assert read(name, data) == (TEXTS, [])


@pytest.mark.parametrize(
    ("name", "data", "good", "bad"),
    [
        (
            "a.jsonl",
            b'Tides\n{"text": "a"}\n{"text": "caf\xe9"}\n{"text": 1}\n{"text": "\\ud800"}\n{"text": "b"}',
            "ab",
            [1, 3, 4, 5],
        ),
        ("a.json", '[\n  {"text": "a"},\n  {"text" "x"},\n  {"text": "b"}\n]', "ab", [3]),
        ("a.json", '[\n  {"text": "a"},\n  {"text": "b"},\n  {"te', "ab", [4]),
        ("a.csv", b'id,text\n1,a\n2,"open\n3,b\n4\n5,caf\xe9\n6,x,y\nid,text\n7,c', "abc", [3, 5, 6, 7, 8]),
        ("a.tsv", 'id\ttext\n1\t"a" b\n', ['"a" b'], []),
        ("a.tsv", 'text\tn\n"a\t1\nb\t2\nc"\t3\n', ['"a', "b", 'c"'], []),
        ("a.csv", "ham,Go on\nspam,Free entry\nham,Ok then\n", ["Go on", "Free entry", "Ok then"], []),
        ("a.csv", "The tide is low.\nIt is high.\n", ["The tide is low.", "It is high."], []),
    ],
)
def test_a_bad_row_is_named_and_the_rest_is_read(name, data, good, bad):
    assert read(name, data) == (list(good), bad)


def test_a_cut_archive_is_not_passed_over():
    assert read("a.jsonl.gz", gzip.compress(LINES.encode() * 100)[:-20])[1]


@given(said=st.lists(texts.filter(str.strip), min_size=1, max_size=6), indent=st.sampled_from([None, 0, 2]))
def test_any_text_comes_through_each_format(said, indent, monkeypatch):
    monkeypatch.setattr(json_files, "MB", 64)  # so that values cross the end of the buffer
    rows = [{"id": 1, "text": text} for text in said]
    assert read("a.json", json.dumps(rows, indent=indent, ensure_ascii=False)) == (said, [])
    assert read("a.jsonl", "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)) == (said, [])
    assert read("a.csv", table(rows, lineterminator="\r\n")) == (said, [])


def test_a_long_cell_changes_nothing_in_the_callers_csv_module():
    assert read("a.csv", table([{"text": "a" * 200_000}])) == (["a" * 200_000], [])
    assert csv.field_size_limit() == 131_072


def test_parquet(tmp_path):
    need_extra("parquet", "pyarrow")
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([*ROWS, {"id": 9}]), path := tmp_path / "a.parquet")
    assert rows_of(of_paths([path])[0]) == (TEXTS, [5])
    assert read("cut.parquet", path.read_bytes()[:-9]) == ([], [1])


def test_two_fields_that_could_be_the_text():
    data = table([{"id": "q1", "question": "Is it low?", "answer": " It is."}])
    with pytest.raises(TokenprismError, match="`question` or `answer`"):
        read("a.csv", data)
    assert read("a.csv", data, field="Answer") == ([" It is."], [])
    assert read("a.csv", data, field="question+answer") == ([("Is it low? It is.", 10)], [])


def test_a_repository_is_all_text_and_a_data_sets_folder_is_not():
    def folder(**files):
        return [
            of_bytes(text.encode(), f"f/{name.replace('_', '.')}", is_from_folder=True) for name, text in files.items()
        ]

    assert rows_of(folder(a_py="x = 1", b_py="y = 2", c_json='{"text": "z"}')) == (
        ["x = 1", "y = 2", '{"text": "z"}'],
        [],
    )
    assert rows_of(folder(a_md="Tides", b_jsonl=LINES, c_json='{"size": 4}')) == (["Tides", *TEXTS], [1])


def test_a_browsers_folder_is_filtered_as_git_would():
    paths = ["f/a.py", "f/a.log", "f/out/x.py", "f/src/keep.log", "f/src/b.tmp", "f/b.tmp", "f/.git/HEAD"]
    rules = {"f": "*.log\n/out/\n", "f/src": "!keep.log\n*.tmp\n"}
    assert not_ignored(paths, rules) == ["f/a.py", "f/src/keep.log", "f/b.tmp"]
