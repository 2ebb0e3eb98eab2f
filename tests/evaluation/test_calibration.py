import numpy as np
import pytest

from wcs_retrieval.evaluation import calibration_error


def test_calibration_error_weighs_each_bin_by_its_texts():
    confidences, correct = np.array([1, 1, 1, 0.55]), np.array([1, 1, 0, 1.0])
    assert calibration_error(confidences, correct) == pytest.approx((1 + 0.45) / 4)
