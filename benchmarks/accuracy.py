"""Accuracy, macro F1 and calibration error beside the peers, on a folder of data sets.

python benchmarks/accuracy.py BENCHMARKS --index wcs-index --ablate --cache outputs.sqlite
"""

from dataclasses import replace
from functools import cache

import click
import numpy as np
from sklearn.metrics import f1_score

import wcs_retrieval as wcs
from runner import baseline, index_option, over_data_sets, score
from wcs_retrieval.api.training import METHODS
from wcs_retrieval.evaluation import calibration_error
from wcs_retrieval.labels.parsing import read_labels
from wcs_retrieval.settings import DEFAULT_JUDGE

USUAL = ("baseline", "judge-alone", "peer", "names", "texts")
# The other steps only load or describe, and no model can be made without the names.
ABLATED = {
    "names": (
        "LoadJudge",
        "LearnKinds",
        "TrustIndex",
        "TuneOnBestPairs",
        "ScoreTopics",
        "ScoreMentions",
    ),
    "texts": ("JudgeTexts", "ClusterTexts"),
}


def judge_alone(labels, encoder):
    """The judge chooses among all the labels, or the names' best seven."""
    classifier = wcs.train(labels, encoder=encoder, judge=DEFAULT_JUDGE)
    *others, verdicts = classifier.scorers
    alone = replace(verdicts, keep=0, weight=1, reach=np.inf, candidates=7)
    return replace(classifier, scorers=[*others, alone])


@cache
def pipeline():
    import transformers

    return transformers.pipeline("zero-shot-classification", "facebook/bart-large-mnli")


def peer_scores(path, rows):
    labels = read_labels(path)
    names = [
        " or ".join(t.name for t in labels.terms if t.label == n) for n in range(len(labels.names))
    ]
    results = pipeline()([row["text"] for row in rows], names)
    found = [labels.names[names.index(one["labels"][0])] for one in results]
    truth = [row["label"] for row in rows]
    correct = np.equal(found, truth).astype(float)
    return {
        "texts": len(rows),
        "accuracy": correct.mean(),
        "macro_f1": f1_score(truth, found, average="macro"),
        "calibration_error": calibration_error(
            np.array([one["scores"][0] for one in results]), correct
        ),
    }


@index_option
@click.option(
    "--method", "methods", multiple=True, default=USUAL, type=click.Choice([*USUAL, "no-index"])
)
@click.option("--quick", is_flag=True, help="Leave out the fine-tune.")
@click.option("--ablate", is_flag=True, help="Also train without each step in turn.")
@click.option("--seed", default=0)
@click.option("--texts", type=int, help="Use only this many unlabelled texts.")
@click.option("--peer-verdicts", default=400, help="The peer reads as many rows as this allows.")
@over_data_sets
def main(data, index, methods, quick, ablate, seed, texts, peer_verdicts):
    test, encoder = data.tests(), index.manifest.encoder.name
    recipe = METHODS["quick" if quick else "default"]()

    def trained(method, without=None):
        steps = [step for step in recipe.steps if type(step).__name__ != without]
        return wcs.train(
            data.labels,
            None if method == "no-index" else index,
            texts=data.unlabelled(texts) if method == "texts" else None,
            method=replace(recipe, steps=steps),
            seed=seed,
        )

    for method in methods:
        if method == "peer":
            if isinstance(test[0]["label"], str):
                rows = test[: max(1, peer_verdicts // len(read_labels(data.labels).names))]
                yield {"method": method} | peer_scores(data.labels, rows)
        elif rival := {"baseline": baseline, "judge-alone": judge_alone}.get(method):
            yield {"method": method} | score(rival(data.labels, encoder), test)
        elif method != "texts" or data.unlabelled(1):
            yield {"method": method} | score(trained(method), test)
            for step in ABLATED.get(method, ()) * ablate:
                yield {"method": f"{method} without {step}"} | score(trained(method, step), test)


if __name__ == "__main__":
    main()
