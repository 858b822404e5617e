"""Fixtures for tests of the command. Set PGWHATIF_COMMAND to test another build of it."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def command():
    return str(Path(os.environ.get("PGWHATIF_COMMAND", ROOT / "build/bin/pgwhatif")).resolve())


@pytest.fixture(scope="session")
def pgwhatif(command):
    """Runs the command, checks its exit status, and returns the completed process."""

    def run(*arguments, status=0, **options):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 600, **options}
        done = subprocess.run([command, *map(str, arguments)], check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def small():
    """A scenario file that runs in a few hundredths of a second."""
    return ROOT / "tests/data/scenarios/small.toml"
