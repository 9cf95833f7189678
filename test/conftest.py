import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public stereo data sets, which is not part of the repository."""
    folder = Path(os.environ.get("STEREO_DEPTH_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; STEREO_DEPTH_DATA names their folder")
    return folder
