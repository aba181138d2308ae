from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data sets and R's results on them, which may not be redistributed."""
    if not (REAL_DATA / "data").is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return REAL_DATA
