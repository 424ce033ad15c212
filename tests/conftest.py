import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import ethocode as ec
from ethocode.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get("ETHOCODE_SHARED"):
        pytest.skip("ETHOCODE_SHARED does not name the folder of real recordings")
    return Path(os.environ["ETHOCODE_SHARED"])


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """Let Ctrl-C work, also where a shell started the tests in the background and so ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(in_own_folder):
    """Run a command line that must succeed, and return what it saved in the folder `out`."""

    def run(line, out="out"):
        assert main([*shlex.split(line), "--out", out, "--overwrite"]) == 0
        return ec.io.load_results(f"{out}/results.nc")

    return run


@pytest.fixture
def refusal(in_own_folder, capsys):
    """Run a command line that must fail cleanly, and return its one message."""

    def run(line):
        capsys.readouterr()
        assert main([*shlex.split(line), "--out", "refused"]) == 2
        printed = capsys.readouterr()
        assert printed.out == ""
        assert printed.err.count("ethocode: ") == 1
        assert not Path("refused").exists()
        return printed.err

    return run


@pytest.fixture
def program():
    """Find an outside program, or skip the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
