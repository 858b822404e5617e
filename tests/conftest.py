"""Fixtures for tests of the command, and for those that need a real PostgreSQL.

Set PGWHATIF_COMMAND to test another build of the command, and PGWHATIF_POSTGRES to the folder of
another version's programs.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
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


@pytest.fixture(scope="session")
def programs():
    """The folder of PostgreSQL's programs."""
    folder = os.environ.get("PGWHATIF_POSTGRES")
    found = [Path(folder)] if folder else sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not found:
        pytest.fail("needs the package postgresql")
    return found[-1]


@pytest.fixture(scope="session")
def running_server(programs):
    """Starts a new server, owned by the role `owner`, that listens only on a socket of its own.

    The context manager takes its settings, and gives the arguments that connect to it.
    """
    with tempfile.TemporaryDirectory() as root:
        # PostgreSQL refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(root, user)

        def run(*arguments):
            subprocess.run(arguments, check=True, user=user, cwd=root, stdout=subprocess.DEVNULL)

        run(programs / "initdb", "-D", "empty", "-U", "owner", "-A", "trust", "--no-sync")

        @contextmanager
        def running(settings):
            with tempfile.TemporaryDirectory(dir=root) as data:
                if user:
                    shutil.chown(data, user)
                run("cp", "-a", "empty/.", data)
                own = {"listen_addresses": "", "unix_socket_directories": data}
                lines = {"shared_preload_libraries": "pg_stat_statements", **settings, **own}
                with Path(data, "postgresql.conf").open("a") as conf:
                    conf.writelines(f"{name} = '{value}'\n" for name, value in lines.items())
                control = [programs / "pg_ctl", "-D", data, "-l", f"{data}/log", "-w"]
                run(*control, "start")
                try:
                    yield ["-h", data, "-p", "5432"]
                finally:
                    run(*control, "-m", "immediate", "stop")

        yield running
