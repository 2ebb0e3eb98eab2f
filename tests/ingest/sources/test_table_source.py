import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.making import make_rows, write_jsonl
from ingest.running import payloads_of, read, read_batches
from wcs_ingest.options import Columns
from wcs_ingest.sources.records import MAX_CATEGORIES
from wcs_retrieval.base.errors import WcsError

ROWS = [
    {"id": 1, "title": "Café", "text": 'Sells "tea", too', "categories": ["Paris, Texas", "Bob's"]},
    {"id": 2, "title": "Pier", "text": "Stands in\nthe sea", "categories": ["Piers"]},
]


def joined(separator):
    return pd.DataFrame([row | {"categories": separator.join(row["categories"])} for row in ROWS])


SAVERS = {
    "parquet": lambda path: pd.DataFrame(ROWS).to_parquet(path),
    "floats.parquet": lambda path: pd.DataFrame(ROWS).astype({"id": float}).to_parquet(path),
    "pandas.csv": lambda path: pd.DataFrame(ROWS).to_csv(path),
    "numpy.csv": lambda path: (
        pd.DataFrame(ROWS)
        .assign(categories=lambda frame: frame.categories.map(lambda c: pd.Series(c).to_numpy()))
        .to_csv(path)
    ),
    "excel.csv": lambda path: joined("|").to_csv(path, sep=";", encoding="cp1252", index=False),
    "tsv": lambda path: joined("; ").rename(columns=str.upper).to_csv(path, sep="\t"),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_every_way_of_saving_gives_the_same_pages(tmp_path, suffix):
    SAVERS[suffix](tmp_path / f"a.{suffix}")
    expected = read(write_jsonl(tmp_path / "a.jsonl", ROWS), corpus="mine")
    assert [page["categories"] for page in expected] == [row["categories"] for row in ROWS]
    assert read(tmp_path / f"a.{suffix}", corpus="mine") == expected


def test_columns_can_be_named(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"key": "T-1", "story": "Words", "kinds": "a, b"}])
    with pytest.raises(WcsError, match=r"no column 'text'; it has 'key'.*--text-column"):
        read(path)
    with pytest.raises(WcsError, match="one category or several"):
        read(path, columns=Columns(text="story", categories="kinds"))
    (page,) = read(path, columns=Columns("key", None, "story", "kinds", separator=","))
    assert (page["source_id"], page["categories"]) == ("T-1", ["a", "b"])


def test_pages_without_ids_keep_theirs_when_the_order_changes(tmp_path):
    rows = [{"title": "Same", "text": text, "tags": ["t"]} for text in ("one", "two")]
    forwards = read(write_jsonl(tmp_path / "a.jsonl", rows), corpus="a")
    assert forwards[0]["source_id"] != forwards[1]["source_id"]
    assert read(write_jsonl(tmp_path / "a.jsonl", rows[::-1]), corpus="a") == forwards[::-1]


def test_malformed_records_are_counted_and_placed(tmp_path, notes):
    good = [json.dumps(row) for row in make_rows(2)]
    bad = ["{broken", "7", '{"id": 5}', '{"text": "\\ud800"}', '{"text": "a", "tags": [{}]}']
    (tmp_path / "a.jsonl").write_text("\n".join([good[0], *bad, "", good[1]]))
    (batch,) = read_batches(tmp_path / "a.jsonl")
    assert (len(batch.pages), batch.malformed) == (2, 5)
    assert all(f"line {number}:" in notes.text for number in range(2, 7))


def test_a_truncated_file_keeps_what_came_before(tmp_path, space):
    path = write_jsonl(tmp_path / "a.jsonl", make_rows(10))
    path.write_bytes(path.read_bytes()[:-20])
    assert "truncated in line 10" in space.ingest(path, fails=True)
    assert space.verify()["pages"] == 9


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.parquet", b"PAR1 cut short", "not Parquet"),
        ("a.json", b'[\n{"text": "a"}\n', "cut short"),
        ("a.jsonl.gz", b"plain", "Cannot unpack"),
        ("a.csv", b"", "empty"),
    ],
)
def test_other_files_get_a_message(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(WcsError, match=message):
        read(tmp_path / name)


def test_a_huge_record_is_cut(tmp_path):
    row = {"title": "t" * 9999, "text": "字" * 999_999, "tags": [str(n) for n in range(9999)]}
    (page,) = read(write_jsonl(tmp_path / "a.jsonl", [row]))
    assert (len(page["title"]), len(page["text"])) == (500, 8000)
    assert len(page["categories"]) == MAX_CATEGORIES


@given(st.text().filter(str.strip), st.lists(st.text("ab ,|;'\"[]\\", min_size=1)))
def test_text_and_listed_categories_stay_as_they_are(tmp_path_factory, text, names):
    path = write_jsonl(tmp_path_factory.mktemp("a") / "a.jsonl", [{"text": text, "tags": names}])
    (page,) = payloads_of(read_batches(path))
    assert page["text"].split() == text.split()[:200]
    assert set(page["categories"]) == {name.strip() for name in names} - {""}
