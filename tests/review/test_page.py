"""The real command, in a real browser."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

import wcs_retrieval as wcs
from helpers import csv_rows
from tickets import TICKETS, write_csv

MARKUP = '<img src="x" onerror="document.title=1"> my invoice is wrong'

expect.set_options(timeout=60_000)


@contextmanager
def reviewing(texts):
    write_csv(Path("tickets.csv"), ([text] for text in texts), ["text"])
    command = [Path(sys.executable).with_name("wcs-review"), "tickets.csv", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[4], process
        finally:
            process.kill()


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        names = ("chromium", "google-chrome", playwright.chromium.executable_path)
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("Chromium is not installed.")
        yield playwright.chromium.launch(executable_path=path).new_context()


def rows_of(name):
    return {row["text"]: row for row in csv_rows(Path(name).read_text(encoding="utf-8-sig"))}


def tab(browser, address):
    page = browser.new_page()
    page.goto(address)
    expect(page.locator("#choices button").first).to_be_visible()
    return page


def press(page, *keys, answers):
    """Returns the text that was on show."""
    text = page.locator("#text").inner_text()
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#kept")).to_contain_text(f"{answers} answer")
    expect(page.locator("#text")).not_to_have_text(text)
    return text


@pytest.mark.slow
def test_a_review_by_keyboard_survives_two_tabs_and_a_kill(desk, browser):
    texts, requested = [MARKUP, *dict(TICKETS[:5])], []
    browser.on("request", lambda request: requested.append(request.url))
    with reviewing(texts) as (address, _):
        page, other = tab(browser, address), tab(browser, address)
        likeliest = page.locator("#choices span").first.inner_text()
        first = press(page, "Enter", answers=1)
        assert rows_of("examples.csv")[first]["label"] == likeliest
        press(page, "2", answers=2)
        press(page, "u", answers=1)
        none = press(page, "n", answers=2)
        skipped = press(page, "s", answers=2)
        added = press(page, "/", *"<i>Spam", "Enter", answers=3)
        assert press(other, "/", *"green", "Enter", answers=3) == first
        assert all(url.startswith(address) for url in requested)
    expected = {first: "Team Green", none: "None of these", added: "<i>Spam"}
    assert {text: row["label"] for text, row in rows_of("examples.csv").items()} == expected

    with reviewing(texts) as (address, _):
        page = tab(browser, address)
        seen = [press(page, "Enter", answers=count) for count in (4, 5, 6)]
        assert skipped in seen
        assert {*seen, *expected} == set(texts)
        assert page.locator("main img, main i").count() == 0
        for key, message in (("Shift+M", "with 6 examples"), ("Shift+W", "tickets-labelled.csv")):
            page.keyboard.press(key)
            expect(page.locator("#job")).to_contain_text(message)
    assert "<i>Spam" in wcs.load().labels
    labelled = rows_of("tickets-labelled.csv")
    assert {text: labelled[text]["label"] for text in expected} == expected


def test_only_the_page_itself_is_answered(desk):
    with (
        reviewing([MARKUP]) as (address, _),
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        assert client.get("api/question", timeout=60).status_code == 200
        for headers in (
            {"origin": "https://other.example"},
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
            {"sec-fetch-site": "cross-site"},
            {"host": "rebound.example"},
        ):
            assert client.get("api/question", headers=headers).status_code == 403
            assert client.post("api/save", headers=headers).status_code == 403
        assert client.post("api/answer", content=b" " * 30_000).status_code == 413
