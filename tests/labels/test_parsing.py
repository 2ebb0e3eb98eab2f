import pandas as pd
import pytest

from wcs_retrieval import WcsError
from wcs_retrieval.labels import Term, check_template
from wcs_retrieval.labels.parsing import MAX_LABELS, read_labels, split_name


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Art & Design", ["Art", "Design"]),
        ("food/drink", ["food", "drink"]),
        ("ART & DESIGN", ["ART", "DESIGN"]),
        ("RailwayStation", ["Railway station"]),
        ("PDFs", ["PDFs"]),
        ("late_delivery", ["late delivery"]),
        *((name, [name]) for name in ("TCP/IP", "R&D", "R & D", "iPhone", "C#", "AT&T", "I/O")),
    ],
)
def test_compound_names_are_split_and_others_kept(name, parts):
    assert split_name(name) == parts


def test_aliases_and_descriptions_keep_the_users_spelling():
    labels = read_labels(["Mx = Maths", 'Pets = "Dogs = friends."', "Mx = Logic"])
    assert labels.names == ("Mx", "Pets")
    assert labels.terms == (Term(0, "Maths"), Term(0, "Logic"), Term(1, "Pets", "Dogs = friends."))
    assert labels.prompts("On {}") == ["On Maths", "On Logic", "Dogs = friends."]


def test_quotes_around_a_name_are_no_part_of_it():
    assert read_labels(['"Tea" = "Hot."', "Jam"]) == read_labels(['"Tea = ""Hot."""', '"Jam"'])


def test_a_part_that_labels_share_is_not_matched_alone():
    labels = read_labels(["Sports/Tennis", "Sports/Golf", "Sports"])
    assert [term.name for term in labels.terms] == ["Sports / Tennis", "Sports / Golf", "Sports"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        "Café\r\n\r\n  Tea, hot \r\n",
        'Café;;\n;;\n"Tea, hot";;',
        "# Topics\n- Café\n- Tea, hot\n",
        "1. Café\r2. Tea, hot",
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, content, encoding):
    (tmp_path / "labels.txt").write_bytes(content.encode(encoding))
    assert read_labels(tmp_path / "labels.txt") == read_labels(["Café", "Tea, hot"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "no labels"),
        (["Tea, Jam, Ham"], "only one label"),
        (["Other"], "only one label"),
        (["1. Liga", "2. Liga"], "differ only in their numbers"),
        (["Tea", "tea"], "line 2: 'tea' and 'Tea' differ only in case"),
        (["Tea =", "Jam"], "line 1"),
        (["Menu", "- Tea", "- Jam"], "looks like a heading"),
        ([1, 2], "must be a string"),
        (["", "Label", "Tea", "Jam"], "line 2: 'Label' looks like a heading"),
        (["My topics:", "Tea", "Jam"], "looks like a heading"),
        (["Tea = Drink", "Milk = Drink"], "both matched by 'Drink'"),
        (["x" * 3000, "Jam"], "over 2,000 characters"),
        (map(str, range(MAX_LABELS + 1)), "over the limit"),
    ],
)
def test_bad_labels_are_named(lines, message):
    with pytest.raises(WcsError, match=message):
        read_labels(lines)


def test_braces_in_names_and_templates_stay_text():
    assert read_labels(["{0}", "{x}"]).prompts(check_template("{y} {label}")) == [
        "{y} {0}",
        "{y} {x}",
    ]
    with pytest.raises(WcsError, match="needs"):
        check_template("No gap")


@pytest.mark.parametrize(
    "lines",
    [
        ["2. Liga", "Golf"],
        ["Age <= 10", "Age >= 11", "a != b", "Stars = 5"],
        ["# of seats", "#urgent"],
        ["Billing: late", "Billing: wrong", "Parcel: lost"],
        ["Alien: Resurrection", "Jaws"],
    ],
)
def test_names_that_look_like_markup_stay_whole(lines):
    assert read_labels(lines).names == tuple(lines)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Tea: hot, or iced\nJam: sweet"),
        ("a.txt", "1. Tea - hot, or iced\n2. Jam \u2013 sweet"),
        ("a.txt", "Tea\thot, or iced\nJam\tsweet"),
        ("a.csv", 'Tea,"hot, or iced"\nJam,sweet\n'),
        ("a.csv", "Our labels;;\n\nID;Description;LABEL\n1;hot, or iced;Tea\n2;sweet;Jam\n;;"),
        ("a.json", '{"Tea": "hot, or iced", "Jam": "sweet"}'),
        (
            "a.json",
            '[{"name": "Tea", "desc": "hot, or iced"}, {"name": "Jam", "desc": "sweet"}]',
        ),
    ],
)
def test_descriptions_are_read_and_reported(tmp_path, caplog, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with caplog.at_level("INFO", "wcs"):
        labels = read_labels(tmp_path / name)
    assert labels.names == ("Tea", "Jam")
    assert labels.prompts("{}") == ["Tea: hot, or iced", "Jam: sweet"]
    assert "as a name and a description" in caplog.text


def test_a_workbook_of_labels(tmp_path):
    pd.DataFrame({"Label": ["Tea", "Jam"], "Meaning": ["hot", None]}).to_excel(tmp_path / "a.xlsx")
    assert read_labels(tmp_path / "a.xlsx").prompts("{}") == ["Tea: hot", "Jam"]


def test_two_lines_never_become_one_label_in_silence(caplog):
    assert read_labels(["Tea", "Jam", "Tea"]).names == ("Tea", "Jam")
    assert "lines 1 and 3 are one label" in caplog.text


@pytest.mark.parametrize(
    ("lines", "rest"),
    [
        (["Tea", "Other / None", "Jam"], 1),
        (["Tea: hot", "Others: anything else"], 1),
        (["non-urgent", "Urgent"], 0),
        (["Urgent"], 1),
        (["Tea", "Other drinks"], None),
        (["Tea", "Other = Coffee"], None),
        (["Not working", "Delivery"], None),
    ],
)
def test_the_label_that_takes_the_rest(lines, rest):
    assert read_labels(lines).rest == rest


def test_numbered_twins_stay_two_labels_once_they_are_explained():
    assert read_labels(["1. Liga = top flight", "2. Liga = second tier"]).names == (
        "1. Liga",
        "2. Liga",
    )
