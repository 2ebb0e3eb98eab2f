import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wcs_retrieval import WcsError
from wcs_retrieval.settings import FileOptions
from wcs_retrieval.tables.reading import read_table
from wcs_retrieval.tables.table import Table, numbered
from wcs_retrieval.tables.texts import open_texts
from wcs_retrieval.tables.writing import write_table

ROWS = [
    {"id": "007", "note": "A café, by the “sea”; open\nall day"},
    {"id": "#2", "note": 'He said "no" to the offer'},
    {"id": "3", "note": ""},
]


def read(path, *columns, **options):
    with open_texts(path, columns, FileOptions(**options)) as texts:
        return list(texts.table.rows()), list(texts)


def saved(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", [[], [[], ["", ""]], [["May export"], []], [["May export", ""]]])
def test_spreadsheet_forms_read_the_same(tmp_path, encoding, separator, above):
    rows = [[*row.values()] for row in ROWS]
    with (tmp_path / "a.CSV").open("w", encoding=encoding, newline="") as file:
        lines = [*above, ["id", "note"], rows[0], [], *rows[1:], ["", ""]]
        csv.writer(file, delimiter=separator).writerows(lines)
    assert read(tmp_path / "a.CSV") == (ROWS, [row["note"] for row in ROWS])


def test_a_late_accent_decides_the_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"plain\n" * 100_000 + "café".encode("cp1252"))
    assert read(tmp_path / "a.txt")[1][-1] == "café"


def test_a_name_is_never_a_pattern(tmp_path):
    saved(tmp_path, "b1.csv", "text\nwrong")
    assert read(saved(tmp_path, "b[1].csv", "text\nright"))[1] == ["right"]


def test_no_row_is_dropped(tmp_path):
    lines = ["# first", "one, two", "a; b; c", "Text", "last, of all"]
    for header in ("text", "Comment"):
        assert read(saved(tmp_path, "a.csv", "\n".join([header, *lines])))[1] == lines
    assert read(saved(tmp_path, "a.txt", "one\n\n# two\u2028three\r\n"))[1] == [
        "one",
        "",
        "# two\u2028three",
    ]


def test_columns_are_found_in_any_case_and_joined(tmp_path):
    path = saved(tmp_path, "a.csv", "Subject,BODY,Body\nHello,there,again")
    assert read(path, "subject", "Body") == (
        [{"Subject": "Hello", "BODY": "there", "Body": "again"}],
        ["Hello again"],
    )


def test_a_folder_gives_a_row_for_each_file(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("a.txt", "b/c.md", ".hidden"):
        saved(tmp_path, name, "one\ntwo")
    assert read(tmp_path)[0] == [{"file": name, "text": "one\ntwo"} for name in ("a.txt", "b/c.md")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,fine\n2,one, two\n3,fine", "line 3: 3 cells under 2"),
        ("a.csv", "id,text\n1,one, two\n2,one, two\n3,one, two", "line 2: 3 cells under 2"),
        ("a.csv", 'id,text\n1,"open\n2,fine\n', "line 2: a quote"),
        (
            "a.csv",
            "q,a\nwhy is the sky blue,the air scatters blue light",
            "'q', 'a'.*--text-column",
        ),
        ("a.csv", "1,the sky is very blue\n2,the sea is blue too", "no header"),
        ("a.csv", "\n\n", "is empty"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2"),
        ("a.jsonl", "[" * 100_000, "line 1"),
        ("a.parquet", "text", "not Parquet"),
        ("a.xlsx", "text", "as an .xlsx workbook"),
        ("a.csv.gz", "text", "Cannot unpack"),
        ("a.json", '{"a": ["one two three four"], "b": [{"text": "x", "id": 1}, {}]}', "--sheet"),
        ("a.bin", "PK\x03\x04\x14\x00\x00\x00\x08\x00" + "\x00\x01\x02" * 50, "not a text file"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, message):
    with pytest.raises(WcsError, match=message):
        read(saved(tmp_path, name, content))


def test_malformed_records_can_be_skipped_by_position(tmp_path):
    path = saved(tmp_path, "a.csv", 'id,text\n1,a\n2,b,c\n3,"d"e"\n4,f')
    skipped = []
    table = read_table(path, ["text"], skip=lambda place, fault: skipped.append(place))
    assert [row["id"] for row in table.rows()] == ["1", "4"]
    assert skipped == ["line 3", "line 4"]


CELLS = st.text('ab ,;\t"\n\ré#|', max_size=12)


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1),
    st.sampled_from(["csv", "tsv", "jsonl", "json", "xlsx", "parquet"]),
)
def test_what_is_written_reads_back(tmp_path_factory, cells, ending):
    rows = [{"key": f"k{key}", "text": f"t{text}"} for key, text in cells]
    path = tmp_path_factory.mktemp("round") / f"a.{ending}"
    write_table(Table(["key", "text"], lambda: numbered(rows)), path)
    assert read(path)[0] == rows


def test_formulas_are_escaped_in_csv_only(tmp_path):
    values = [
        "=1+1",
        "+cmd",
        "-x",
        "@A1",
        " =A1",
        "-2+A1",
        "-5",
        "+44 (20) 7946-0000",
        "+1.5e3",
        "a=b",
    ]
    table = Table(["=h"], lambda: numbered({"=h": value} for value in values))
    write_table(table, tmp_path / "a.csv")
    write_table(table, tmp_path / "a.jsonl")
    escaped = ["'=h", *(f"'{value}" for value in values[:6]), *values[6:]]
    assert (tmp_path / "a.csv").read_text().splitlines() == escaped
    assert [
        json.loads(line)["=h"] for line in (tmp_path / "a.jsonl").read_text().splitlines()
    ] == values
