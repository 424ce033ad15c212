import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get("ETHOCODE_SHARED"):
        pytest.skip("ETHOCODE_SHARED does not name the folder of real recordings")
    return Path(os.environ["ETHOCODE_SHARED"])
