import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import ethocode", "numpy"),
        ("from ethocode.cli import main; main(['information', '--help'])", "numpy"),
        ("import ethocode as ec; ec.analyses.learn('2A+')", "numba"),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    check = f"{code}\nimport sys\nassert {absent!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True, capture_output=True)
