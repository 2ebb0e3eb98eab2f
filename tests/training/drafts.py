"""Running steps by themselves, and methods with a step taken out."""

from dataclasses import replace
from statistics import geometric_mean

from helpers import FLOAT32
from wcs_retrieval import train
from wcs_retrieval.api.training import METHODS
from wcs_retrieval.labels.parsing import read_labels
from wcs_retrieval.training.draft import Draft


def draft_of(labels, **known):
    draft = Draft(read_labels(labels), hardware=FLOAT32)
    vars(draft).update(known)
    return draft


def with_and_without(step, labels, index=None, method="quick", texts=None, **options):
    recipe = METHODS[method](**options)
    shorter = replace(recipe, steps=[one for one in recipe.steps if not isinstance(one, step)])
    common = {"texts": texts, "hardware": FLOAT32}
    whole = train(labels, index, method=method, **common, **options)
    return whole, train(labels, index, method=shorter, **common)


def chance_of_the_truth(classifier, examples):
    """The geometric mean, over `examples`: each label's texts."""
    pairs = [(text, label) for label, texts in examples.items() for text in texts]
    decisions = classifier.decide([text for text, _ in pairs], any_language=True)
    chances = (one.top(99)[label] for one, (_, label) in zip(decisions, pairs, strict=True))
    return geometric_mean(chances)
