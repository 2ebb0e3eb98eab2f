"""What answers add, with a user who is played from each set's answers.parquet.

python benchmarks/examples.py BENCHMARKS NAME... --method 50 --method chosen-100 --seeds 3
"""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from more_itertools import consume

import wcs_retrieval as wcs
from runner import over_data_sets, score
from wcs_retrieval.model.scorers.examples import text_key
from wcs_retrieval.review.answers import Answers
from wcs_retrieval.review.pool import MOST_TEXTS
from wcs_retrieval.review.session import Session
from wcs_retrieval.tables.texts import as_texts
from wcs_retrieval.training.examples.reading import ExampleFile
from wcs_retrieval.training.sampling import sample_texts


def examples_for(data, method, seed, most=None):
    """`method` is a number of random examples, `all`, or the name of a file of them."""
    if method.startswith("examples"):
        return data.rows(method)
    rows = data.rows("answers")[:most]
    order = np.random.default_rng(seed).permutation(len(rows))
    return [rows[n] for n in order[: None if method == "all" else int(method)]]


def reviewed(data, texts, model, count, seed):
    """The model that the page saves after `count` answers, and what the page then shows."""
    truths = {text_key(row["text"]): row["label"] for row in data.rows("answers")}
    with TemporaryDirectory() as folder:
        answers = Answers(ExampleFile(Path(folder, "examples.csv")), model.manifest.labels)
        session = Session(sample_texts(as_texts(texts), MOST_TEXTS, seed), answers)
        session.read(model)
        for _ in range(count):
            question = session.question()
            consume(session.judge_ahead())
            session.answer(question, truths[text_key(question.text)])
        return session.taught().classifier(), session.progress().accuracy


def with_interval(figures, estimate):
    held = estimate and float(estimate.low <= figures["accuracy"] <= estimate.high)
    return figures | {"estimate": estimate and estimate.share, "interval_holds": held}


@click.option("--method", "methods", multiple=True, default=("0", "50", "100", "chosen-100", "all"))
@click.option("--seeds", default=3)
@click.option("--texts", type=int, help="Use only this many unlabelled texts, and their answers.")
@click.option("--quick", is_flag=True, help="Leave out the fine-tune.")
@over_data_sets
def main(data, methods, seeds, texts, quick):
    test, unlabelled = data.tests(), data.unlabelled(texts)
    how = "quick" if quick else "default"
    train = partial(wcs.train, data.labels, texts=unlabelled or None, method=how)
    untaught = cache(train)
    for method in methods:
        is_drawn = method[-1].isdigit() and method != "0" and not method.startswith("examples")
        for seed in range(seeds if is_drawn else 1):
            if count := method.partition("chosen-")[2]:
                model, estimate = reviewed(data, unlabelled, untaught(), int(count), seed)
            elif method == "0":
                model, estimate = untaught(), None
            else:
                model = train(examples=examples_for(data, method, seed, texts))
                estimate = model.manifest.accuracy
            yield {"method": method} | with_interval(score(model, test), estimate)


if __name__ == "__main__":
    main()
