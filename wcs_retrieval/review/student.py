"""The model under review, which learns the answers afresh whenever they change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wcs_retrieval.base.arrays import Floats, softmax
from wcs_retrieval.model import Classifier
from wcs_retrieval.model.scorers.examples import Examples, text_hashes
from wcs_retrieval.model.scoring import Scores, joined
from wcs_retrieval.reports import model_documents
from wcs_retrieval.training.examples.findings import Findings
from wcs_retrieval.training.examples.learner import Evidence, Learner
from wcs_retrieval.training.examples.reading import Example, names_with, truths_of

MOST_LEARNED = 1000  # the latest answers, so that learning takes a fraction of a second
_SAME_FILE = 0.8  # a model with this share of its examples among the answers was taught by them


@dataclass(frozen=True)
class Taught:
    """The model after some examples."""

    base: Classifier
    names: list[str]
    scorer: Examples | None = None
    findings: Findings | None = None

    def chances(self, scores: Scores) -> Floats:
        """Given what the base model says."""
        scores = replace(scores)
        if self.scorer:
            self.scorer.revise(scores, None)
        return softmax(scores.logits)

    def classifier(self) -> Classifier:
        if not (self.scorer and self.findings):
            return self.base
        model, earlier = self.base.manifest, _lessons(self.base)
        changes = self.findings.for_manifest(model.labels, model.calibration, ())
        changes["examples"] = sum(len(one.known) for one in [*earlier, self.scorer])
        model = model.model_copy(update=changes)
        classifier = replace(self.base, scorers=[*self.base.scorers, self.scorer], manifest=model)
        return replace(classifier, documents=model_documents(classifier))


class Student:
    def __init__(self, classifier: Classifier, examples: Sequence[Example]) -> None:
        """What the model has from these same examples is taken out, so none counts twice."""
        self.base, self._tuned = classifier, text_hashes([])
        last, hashes = classifier.scorers[-1], text_hashes(one.text for one in examples)
        if (
            type(last) is Examples  # What has been spread over the texts stays.
            and len(last.known) <= MOST_LEARNED
            and np.isin(last.known, hashes).mean() >= _SAME_FILE
        ):
            self.base, self._tuned = _without_last(classifier), last.tuned
        self._known = {number for one in _lessons(self.base) for number in one.known.tolist()}
        self._scores: dict[str, tuple[Scores, Scores]] = {}  # without the judge, and with it

    def is_new(self, texts: Sequence[str]) -> list[bool]:
        """Whether each is one that the base model has never been told the label of."""
        return [number not in self._known for number in text_hashes(texts).tolist()]

    def has_judged(self, texts: Sequence[str]) -> list[bool]:
        return [text in self._scores for text in texts]

    def judged(self, texts: Sequence[str]) -> Scores:
        """What the base model says of them. The judge is slow, so each is kept."""
        if new := [text for text in texts if text not in self._scores]:
            plain = self.base.scores(new, judged=False)
            judged = self.base.rescore(plain.vectors, new)
            self._scores |= {
                text: (plain.rows([n]), judged.rows([n])) for n, text in enumerate(new)
            }
        return joined([self._scores[text][1] for text in texts])

    def learn(self, examples: Sequence[Example], others: Scores | None) -> Taught:
        names, texts = names_with(self.base.labels, examples), [one.text for one in examples]
        if not examples:
            return Taught(self.base, names)
        judged, plain = self.judged(texts), joined([self._scores[text][0] for text in texts])
        is_unseen = ~np.isin(text_hashes(texts), self._tuned)
        evidence = Evidence(plain, truths_of(examples, names), is_unseen, others, judged)
        lesson = Learner().learn(evidence)
        findings = Findings(examples, names, lesson.left_out, is_unseen)
        return Taught(self.base, names, replace(lesson.scorer, tuned=self._tuned), findings)


def _lessons(classifier: Classifier) -> list[Examples]:
    return [one for one in classifier.scorers if isinstance(one, Examples)]


def _without_last(classifier: Classifier) -> Classifier:
    """Any labels that only the last scorer knew go with it."""
    model = classifier.manifest
    base = replace(classifier, scorers=classifier.scorers[:-1])
    count = max([model.owners()[-1] + 1, *(len(one.directions) for one in _lessons(base))])
    examples = sum(len(one.known) for one in _lessons(base))
    changes = {"labels": model.labels[:count], "examples": examples, "accuracy": None, "doubts": []}
    base = replace(base, manifest=model.model_copy(update=changes))
    return replace(base, documents=model_documents(base))
