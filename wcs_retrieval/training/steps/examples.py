"""Learning from the user's examples, which correct all that the other steps have learned."""

from dataclasses import replace

import numpy as np

from wcs_retrieval.base.arrays import Flags, Floats
from wcs_retrieval.base.progress import log, progress_bar
from wcs_retrieval.model.scorers.examples import text_hashes
from wcs_retrieval.model.scorers.verdicts import Verdicts
from wcs_retrieval.settings import WINDOWS
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.examples.findings import Findings
from wcs_retrieval.training.examples.learner import Evidence, Learner, Lesson
from wcs_retrieval.training.examples.reading import names_with, truths_of
from wcs_retrieval.training.examples.spreading import Spreader
from wcs_retrieval.training.recipe import Step
from wcs_retrieval.training.steps.judge import judge_first
from wcs_schemas.manifests import Accuracy


class LearnExamples(Step):
    """It comes last, so that it can weigh every other scorer, the judge too."""

    needs = "examples"
    learner: Learner = Learner()
    spreader: Spreader = Spreader()
    budget: int = 400_000  # characters for the judge to read, which bounds the time
    # The judge is slow, so it goes if this many examples or more are no better judged with it.
    checks: int = 200

    def run(self, draft: Draft) -> None:
        texts = [one.text for one in draft.examples]
        names = names_with(draft.labels.names, draft.examples)
        is_unseen = ~np.isin(np.arange(len(texts)), draft.tuned)
        evidence = Evidence(
            draft.score(embed_examples(draft, texts), texts),
            truths_of(draft.examples, names),
            is_unseen,
            draft.score(draft.text_vectors, draft.texts) if draft.texts else None,
        )
        lesson = self.learner.learn(evidence)
        findings = Findings(draft.examples, names, lesson.left_out, is_unseen)
        doubts = [*draft.doubts]
        if judged := self._with_judge(draft, evidence, findings):
            lesson, is_judged = judged
            doubts += replace(findings, is_unseen=is_unseen & ~is_judged).doubts()
            findings = Findings(draft.examples, names, lesson.left_out, is_judged)
        tuned = text_hashes(texts[row] for row in draft.tuned)
        draft.scorers.append(replace(lesson.scorer, tuned=tuned))
        draft.findings = findings.for_manifest(draft.records, draft.calibration, doubts)
        if spread := self.spreader.learn(evidence, lesson.scorer):
            draft.scorers.append(spread)
            if isinstance(found := draft.findings["accuracy"], Accuracy):
                draft.findings["accuracy"] = found.model_copy(update={"before_spreading": True})

    def _with_judge(
        self, draft: Draft, evidence: Evidence, without: Findings
    ) -> tuple[Lesson, Flags] | None:
        """The lesson, and the examples that check it. None if there is no judge, or it goes."""
        if not (draft.judge and isinstance(verdicts := draft.scorers[-1], Verdicts)):
            return None
        scores = replace(evidence.examples)
        count = judge_first(scores, verdicts, draft.judge, self.budget)
        is_judged = evidence.is_unseen & (np.arange(len(scores.texts)) < count)
        lesson = self.learner.learn(replace(evidence, judged=scores, is_unseen=is_judged))
        findings = replace(without, left_out=lesson.left_out)
        if is_judged.sum() < self.checks or _merit(findings, is_judged) > _merit(
            without, is_judged
        ):
            return lesson, is_judged
        log.info("The examples leave the judge nothing to add, so the model does without it.")
        draft.judge = None
        draft.scorers.pop()
        return None


def embed_examples(draft: Draft, texts: list[str]) -> Floats:
    """One that is among the unlabelled texts has been read already."""
    known = dict(zip(draft.texts, getattr(draft, "text_vectors", ()), strict=False))
    new = [*dict.fromkeys(text for text in texts if text not in known)]
    with progress_bar("Reading examples", len(new), "texts") as bar:
        known |= zip(new, draft.encoder.embed(new, "passage", WINDOWS, bar.update), strict=True)
    return np.array([known[text] for text in texts])


def _merit(findings: Findings, rows: Flags) -> float:
    """The mean chance that the truth is given, which is steadier than the accuracy."""
    return float((findings.chances * findings.truths).sum(1)[rows].mean())
