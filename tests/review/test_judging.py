"""A review of a model that has a judge."""

import signal
import sqlite3
import time
from contextlib import closing

import httpx
import pytest
from more_itertools import consume

import wcs_retrieval as wcs
from helpers import FLOAT32, SMALL_ENCODER
from review.test_page import reviewing
from review.test_session import TRUTHS, opened, play
from tickets import TEAMS
from training.test_judge import tiny_judge  # noqa: F401
from wcs_retrieval.encoders.pytorch.judge import TorchJudge
from wcs_retrieval.review.cache import CACHE_FILE


@pytest.fixture(scope="module")
def untaught(tiny_judge, tmp_path_factory):  # noqa: F811
    folder, judge = tmp_path_factory.mktemp("review") / "model", str(tiny_judge)
    wcs.train(list(TEAMS), encoder=SMALL_ENCODER, judge=judge, out=folder, hardware=FLOAT32)
    return folder


@pytest.fixture
def judged(monkeypatch):
    texts, margins = set(), TorchJudge.margins

    def watched(judge, pairs, *rest):
        texts.update(text for text, _ in pairs)
        return margins(judge, pairs, *rest)

    monkeypatch.setattr(TorchJudge, "margins", watched)
    return texts


def test_no_question_waits_for_a_judge_that_has_read_ahead(desk, judged):
    session = opened(desk)
    question = session.question()
    for _ in range(5):
        consume(session.judge_ahead())
        assert not list(session.judge_ahead())
        seen = set(judged)
        session.answer(question, TRUTHS[question.text])
        question = session.question()
        assert judged == seen
    assert len(judged) > 50


def test_a_user_who_leaves_it_no_time_waits_for_only_a_few_texts(desk, judged):
    session = opened(desk)
    session.question()
    steps = session.judge_ahead()
    next(steps)
    play(session, 12)
    session.question()
    next(session.judge_ahead())
    assert not list(steps)
    assert 9 <= len(judged) <= 3 * 12


def test_the_page_reads_ahead_unasked_and_ctrl_c_ends_it_cleanly(desk):
    with reviewing(TRUTHS) as (address, process):
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            while (state := client.get("api/question").json())["reading"]:
                time.sleep(0.1)
            before = stored()
            client.post("api/skip", json={"id": state["question"]["id"]})
        deadline = time.monotonic() + 60
        while stored() < before + 20:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def stored():
    with closing(sqlite3.connect(CACHE_FILE, timeout=60)) as cache:
        return cache.execute("SELECT count(*) FROM outputs").fetchone()[0]
