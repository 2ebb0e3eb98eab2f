import json

import pytest

from helpers import LABELS
from wcs_retrieval import WcsError, train
from wcs_retrieval.api.training import METHODS


def test_a_model_holds_every_constant_that_made_it(model_folder):
    saved = json.loads((model_folder / "classifier.json").read_bytes())["recipe"]
    steps = METHODS["default"]().steps
    assert [one.pop("step") for one in saved] == [type(step).__name__ for step in steps]
    assert [type(step)(**one) for step, one in zip(steps, saved, strict=True)] == steps


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0}, "needs --method published"),
        ({"method": "vocabulary", "template": "On {}"}, "does not use 'template'"),
        ({"treshold": 0.5}, "cannot use treshold"),
        ({"method": "best"}, "no method 'best'"),
    ],
)
def test_an_option_that_the_method_does_not_use_is_refused(options, message):
    with pytest.raises(WcsError, match=message):
        train(LABELS, **options)
