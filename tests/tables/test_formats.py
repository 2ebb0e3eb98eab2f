import bz2
import datetime
import gzip
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from tables.test_tables import read, saved
from wcs_retrieval import WcsError
from wcs_retrieval.tables.reading import read_table
from wcs_retrieval.tables.texts import as_text
from wcs_retrieval.tables.writing import write_table

TEXTS = [
    "The parcel came two weeks late",
    "I cannot sign in to my account",
    "Please send a new invoice",
]
BODY = "".join(f"{number},{text}\n" for number, text in enumerate(TEXTS, 1))
MAIL = "From: a@example.com\nTo: b@example.com\nSubject: =?utf-8?q?Caf=C3=A9?=\n\nIt was cold.\n"


@pytest.mark.parametrize(
    "head",
    [
        "id,Comment\n",
        "Report,Open tickets\nOwner,Support\n\nid,Comment\n",
        'Id,Q1\nResponse ID,What went wrong?\n"{""ImportId"":""id""}","{""ImportId"":""Q1""}"\n',
    ],
)
def test_only_the_rows_below_the_whole_header_are_texts(tmp_path, head):
    assert read(saved(tmp_path, "a.csv", head + BODY))[1] == TEXTS


def test_a_cell_that_reads_like_a_header_is_still_a_row(tmp_path):
    content = "id,kind,note\n" + "".join(f"{n},Review,{text}\n" for n, text in enumerate(TEXTS))
    assert read(saved(tmp_path, "a.csv", content))[1] == TEXTS


@pytest.mark.parametrize(
    ("head", "header"), [("", range(0)), ("No,Q1\nNumber,What is it?\n", range(1, 3))]
)
def test_a_doubtful_header_is_asked_about_and_the_option_settles_it(tmp_path, head, header):
    with pytest.raises(WcsError, match="--header"):
        read(path := saved(tmp_path, "a.csv", head + BODY))
    assert read(path, header=header)[1] == TEXTS


def test_plain_quotes_in_tsv_are_text(tmp_path):
    texts = ['"Great" is not the word', 'A 15" screen', '"never closed', 'the end"']
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert read(saved(tmp_path, "a.tsv", content))[1] == texts


def test_a_date_in_words_is_not_the_text(tmp_path):
    content = "when,said\n" + "".join(f"Monday 4 January 2021 10:30,{text}\n" for text in TEXTS)
    assert read(saved(tmp_path, "a.csv", content))[1] == TEXTS


@pytest.mark.parametrize("orient", ["columns", "records", "index", "split", "table"])
def test_pandas_json(tmp_path, orient):
    pd.DataFrame({"id": [7, 8, 9], "text": TEXTS}).to_json(tmp_path / "a.json", orient=orient)
    assert read(tmp_path / "a.json")[1] == TEXTS


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document", [TEXTS, {"n": 3, "data": {"items": [{"body": t} for t in TEXTS]}}]
)
def test_json_lists(tmp_path, document, indent):
    assert read(saved(tmp_path, "a.json", json.dumps(document, indent=indent)))[1] == TEXTS


def test_cyrillic_is_detected_or_named(tmp_path):
    texts = ["Посылка пришла на две недели позже срока", "Пароль для входа больше не подходит"]
    (path := tmp_path / "a.txt").write_bytes("\n".join(texts).encode("cp1251"))
    assert read(path)[1] == texts
    path.write_bytes("\n".join(texts).encode("cp866"))
    assert read(path, encoding="cp866")[1] == texts


def test_compressed_files(tmp_path):
    content = f"id,text\n{BODY}".encode()
    for ending, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (tmp_path / f"a.csv.{ending}").write_bytes(module.compress(content))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/a.csv", content)
    assert [read(path)[1] for path in tmp_path.iterdir()] == [TEXTS] * 4


def test_mail_and_html_are_read_as_a_person_sees_them(tmp_path):
    page = (
        "<html><style>p{}</style><p>One <b>t</b>wo</p><p>three &amp; four</p><script>x()</script>"
    )
    box = f"From a@example.com Mon Jan  4 10:30:00 2021\n{MAIL}\n" * 2
    assert read(saved(tmp_path, "a.eml", MAIL))[1] == [as_text(MAIL)] == ["Café\nIt was cold."]
    assert read(saved(tmp_path, "a.mbox", box))[1] == ["Café\nIt was cold."] * 2
    assert read(saved(tmp_path, "a.html", page))[1] == [as_text(page)] == ["One two three & four"]
    assert as_text("Is a <b> tag or a < sign text?") == "Is a <b> tag or a < sign text?"


def test_a_linked_folder_is_read_once(tmp_path):
    for name in ("in", "elsewhere"):
        (tmp_path / name).mkdir()
        saved(tmp_path / name, "a.txt", name)
    (tmp_path / "in/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert read(tmp_path / "in")[1] == ["in", "elsewhere"]


def test_a_workbook_keeps_dates_zeros_and_text(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2021, 1, 4)
    book.active.append(["Notes"])
    sheet = book.create_sheet("Tickets")
    for row in (["May export"], [], ["zip", "day", "text"], *([501, day, text] for text in TEXTS)):
        sheet.append(row)
    sheet["A4"].number_format = "00000"
    sheet["C5"], sheet["C6"] = "=1+1", "<r><t>x</t></r>"
    sheet["C5"].data_type = "s"
    book.save(tmp_path / "a.xlsx")
    write_table(read_table(tmp_path / "a.xlsx", ["text"]), tmp_path / "b.xlsx")
    written = openpyxl.load_workbook(tmp_path / "b.xlsx")["Tickets"]
    assert list(written.values)[1:] == [
        ("00501", day, TEXTS[0]),
        (501, day, "=1+1"),
        (501, day, "<r><t>x</t></r>"),
    ]
    assert written["C3"].data_type == "s"
    with pytest.raises(WcsError, match="'Sheet', 'Tickets'"):
        read(tmp_path / "a.xlsx", sheet="June")
