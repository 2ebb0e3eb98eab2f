"""One review: the next question, the answers so far, and the model that they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, islice, takewhile
from threading import RLock

import numpy as np

from wcs_retrieval.base.errors import WcsError, counted
from wcs_retrieval.base.progress import log, progress_bar
from wcs_retrieval.encoders.language import REMEDY
from wcs_retrieval.model import Classifier
from wcs_retrieval.model.scorers.examples import text_key
from wcs_retrieval.model.scoring import Scores
from wcs_retrieval.review.answers import Answers
from wcs_retrieval.review.candidates import Candidates
from wcs_retrieval.review.pool import Pool
from wcs_retrieval.review.progress import Progress, measure
from wcs_retrieval.review.student import MOST_LEARNED, Student, Taught
from wcs_retrieval.training.examples.reading import AT_RANDOM, Example

_RANDOM_EVERY = 4
_JUDGED_AHEAD = 20  # texts for each question: a few seconds of work, or more if they are long


@dataclass(frozen=True)
class Question:
    text: str
    at_random: bool
    labels: dict[str, float]  # all of them, the likeliest first


class Session:
    """Its methods may be called from any thread, and while `read` is at work in another."""

    def __init__(self, texts: Sequence[str], answers: Answers) -> None:
        """`texts` are in a random order."""
        self.answers, self.pool, self._texts = answers, Pool(texts), len(texts)
        self._student: Student | None = None
        self._question: Question | None = None
        self._skipped: set[str] = set()
        self._judged_ahead_of: Question | None = None
        self._lock = RLock()
        self._learn = lru_cache(32)(self._learn_afresh)

    def read(self, classifier: Classifier, any_language: bool = False) -> None:
        """The slow part. Questions can be asked as soon as the first texts have been read."""
        student = Student(classifier, self.answers.examples)
        if len(new := _new_to(student, self.answers.examples)) > MOST_LEARNED:
            log.warning(
                f"A review learns from the last {MOST_LEARNED:,} examples, and there are "
                f"{len(new):,} that are new to the model. `wcs-train --examples` learns them all."
            )
        if new:
            log.info(f"Reading {counted(len(new[-MOST_LEARNED:]), 'earlier answer')}.")
            student.judged([one.text for one in new[-MOST_LEARNED:]])
        self._student = student
        with progress_bar("Reading texts", self._texts, "texts") as bar:
            for count in self.pool.read(student.base, any_language):
                bar.update(count)
        if not self.pool.keys:
            raise WcsError(f"The encoder can read none of the texts. {REMEDY}")

    def question(self) -> Question | None:
        """The same one until it is answered. None if there is no text left, or none read yet."""
        with self._lock:
            if not (self._question and self._is_open(text_key(self._question.text))):
                self._question = self._next()
            return self._question

    def answer(self, question: Question, label: str) -> None:
        """It is on disk when this returns. A label that is not known is added."""
        with self._lock:
            self.answers.put(question.text, label, question.at_random)

    def skip(self, question: Question) -> None:
        with self._lock:
            self._skipped.add(text_key(question.text))

    def undo(self, text: str, at_random: bool) -> None:
        """Take the answer back, and ask again."""
        with self._lock:
            self.answers.put(text, None)
            self._question = self._ask(text, at_random) if self._student else None

    def most_instructive(self, count: int) -> list[str]:
        return candidates.best(count) if (candidates := self._candidates(count)) else []

    def judge_ahead(self) -> Iterator[Scores]:
        """Show the judge the texts that may be asked next, one for each step.

        This is for the time in which the user reads a question, and is done once for each.
        """
        with self._lock:
            is_due = (question := self._question) is not self._judged_ahead_of
            self._judged_ahead_of = question
            if not (is_due and self._ready().base.judge and (candidates := self._candidates(1))):
                return
            texts = [*islice(self._open_texts(), 2), *candidates.unjudged(_JUDGED_AHEAD)]
        for text in takewhile(lambda _: self._judged_ahead_of is question, texts):
            yield self._ready().judged([text])

    def taught(self) -> Taught:
        return self._learn(self._learned(), self.pool.is_whole)

    def progress(self) -> Progress:
        if not (self._student and (now := self.taught().findings)):
            return Progress()
        examples, keys = tuple(now.examples), self.answers.by_key
        at_random = {key for key in keys if keys[key].picked == AT_RANDOM}
        fair = self.pool.fair_sample(set(keys), at_random)
        return measure(
            now,
            np.array([text_key(one.text) in fair for one in examples]),
            self._student.judged([one.text for one in examples]),
            lambda count: self._learn(examples[:count], self.pool.is_whole),
        )

    def _next(self) -> Question | None:
        at_random = len(self.answers.own) % _RANDOM_EVERY == 0
        texts = self._open_texts() if at_random else self.most_instructive(1)
        return next((self._ask(text, at_random) for text in texts), None)

    def _open_texts(self) -> Iterator[str]:
        if pool := self.pool.scores:
            yield from (pool.texts[row] for row in self._open_rows(pool))

    def _open_rows(self, pool: Scores) -> Iterator[int]:
        return (row for row in range(len(pool.texts)) if self._is_open(self.pool.keys[row]))

    def _candidates(self, count: int) -> Candidates | None:
        if not ((pool := self.pool.scores) and (rows := list(self._open_rows(pool)))):
            return None
        # Were the random answers to steer the questions, leaving one out would leave a hole that
        # no new text meets, and the estimate would be too low.
        steering = tuple(one for one in self._learned() if one.picked != AT_RANDOM)
        taught = self._learn(steering, self.pool.is_whole)
        return Candidates(self._ready(), taught, pool, rows, count)

    def _ask(self, text: str, at_random: bool) -> Question:
        taught = self.taught()
        [chances] = taught.chances(self._ready().judged([text]))
        ranked = np.argsort(-chances, kind="stable")
        return Question(text, at_random, {taught.names[n]: float(chances[n]) for n in ranked})

    def _is_open(self, key: str) -> bool:
        return key not in self.answers.by_key and key not in self._skipped

    def _learned(self) -> tuple[Example, ...]:
        return tuple(_new_to(self._ready(), self.answers.examples)[-MOST_LEARNED:])

    def _learn_afresh(self, examples: tuple[Example, ...], pool_is_whole: bool) -> Taught:
        """What was learned beside a part of the pool is learned again beside the whole."""
        return self._ready().learn(examples, self.pool.scores)

    def _ready(self) -> Student:
        if not self._student:
            raise WcsError("The model is still being read. Try again in a moment.")
        return self._student


def _new_to(student: Student, examples: Sequence[Example]) -> list[Example]:
    return list(compress(examples, student.is_new([one.text for one in examples])))
