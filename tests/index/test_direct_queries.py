"""Runs the examples in docs/guides/direct-queries.md as printed."""

import json
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from wcs_retrieval.index import open_index
from wcs_retrieval.index.stores.server import ServerStore

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "guides" / "direct-queries.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
BATCH, FILTER, SAVE, CURL, SHARD = (code for language, code in BLOCKS if language != "sql")
SQL = [code for language, code in BLOCKS if language == "sql"]


@pytest.fixture
def workspace(index_folder, tmp_path, monkeypatch):
    shutil.copytree(index_folder, tmp_path / "wcs-index")
    monkeypatch.chdir(tmp_path)


def printed(code, names, capsys):
    exec(code, names)
    return [line.split("\t") for line in capsys.readouterr().out.splitlines()]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Api key is used", "ignore:Qdrant client version")
def test_the_server_examples(location, workspace, monkeypatch, capsys):
    with open_index().connect() as embedded:
        ids = embedded.ids(1000)
        with closing(ServerStore.create(location, embedded.record())) as server:
            server.upsert(ids, embedded.vectors(ids), embedded.payloads(ids))
        monkeypatch.setenv("QDRANT_URL", location.url)
        monkeypatch.setenv("COLLECTION", location.collection)
        names = {}
        rows = printed(BATCH, names, capsys)
        titles = [
            payload["title"]
            for ranking in embedded.search(names["queries"], 5)
            for payload in embedded.payloads(ranking.ids.tolist())
        ]
    assert [row[0] for row in rows] == ["Sports"] * 5 + ["Space"] * 5
    assert [row[2] for row in rows] == titles

    rows = printed(FILTER, names, capsys)
    assert rows[0][0] == "Elephant"
    assert all("Mammals" in categories for _, categories in rows)

    exec(SAVE, names)
    answer = json.loads(subprocess.check_output(["bash", "-c", CURL]))["result"]
    assert [point["payload"]["title"] for part in answer for point in part["points"]] == titles


@pytest.mark.slow
def test_the_shard_example(workspace, example_pages, capsys):
    titles = [title for title, _ in printed(SHARD, {}, capsys)]
    assert titles[0] == "Elephant"
    assert set(titles) <= {p["title"] for p in example_pages if "Mammals" in p["categories"]}


def test_the_sql_examples(workspace, example_pages):
    with duckdb.connect("wcs-index/catalog.duckdb", read_only=True) as catalog:
        largest, members, neighbours, sources = (catalog.sql(query).fetchall() for query in SQL)

    def titles(*names):
        return sorted(p["title"] for p in example_pages if set(names) <= set(p["categories"]))

    assert largest[0][1] == len(titles(largest[0][0]))
    assert [title for title, _ in members] == titles("Mammals")
    assert neighbours[0][1] == len(titles("Mammals", neighbours[0][0]))
    assert [pages for _, pages, _ in sources] == [len(example_pages)]


@pytest.mark.parametrize("table", ["pages", "page_categories", "categories"])
def test_the_contract_lists_the_columns_of(table, workspace):
    contract = (ROOT / "schemas" / "README.md").read_text(encoding="utf-8")
    section = contract.split(f"### `{table}`")[1].split("###")[0]
    documented = dict(re.findall(r"^\| `(\w+)` \| `(\w+)`", section, re.MULTILINE))
    if table == "pages":
        fields = re.findall(r"^\| `(\w+)` \| (string|list)", contract, re.MULTILINE)
        documented |= {name: "VARCHAR[]" if kind == "list" else "VARCHAR" for name, kind in fields}
    with duckdb.connect("wcs-index/catalog.duckdb", read_only=True) as catalog:
        assert documented == {row[0]: row[1] for row in catalog.sql(f"DESCRIBE {table}").fetchall()}
