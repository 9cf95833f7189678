import numpy as np
import pytest

from stereo_depth_ros import Settings, StereoError


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"disparity_range": 100}, "multiple of 16"),
        ({"disparity_range": 528}, "from 16 to 512 px"),
        ({"disparity_range": 64.5}, "a whole number"),
        ({"disparity_range": None}, "a whole number"),
        ({"threads": True}, "a whole number"),
        ({"min_confidence": float("nan")}, "from 0 to 1"),
        ({"min_confidence": "0.5"}, "a number"),
        ({"preset": "quick"}, "one of fast, balanced, accurate"),
        ({"detect_too_close": 1}, "true or false"),
        ({"window_size": 8}, "odd"),
        ({"min_depth_m": 3, "max_depth_m": 2}, "below max_depth_m"),
    ],
)
def test_a_bad_value_is_refused_by_name(given, said):
    with pytest.raises(StereoError, match=f"{next(iter(given))}.*{said}"):
        Settings(**given)


def test_numpy_numbers_and_paths_become_plain_values(tmp_path):
    settings = Settings(disparity_range=np.int64(64), min_confidence=0, model_file=tmp_path)
    assert (type(settings.disparity_range), type(settings.min_confidence)) == (int, float)
    assert settings.model_file == str(tmp_path)
