from pathlib import Path
from types import SimpleNamespace

import pytest
import tomllib


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).resolve().parents[2] / "data/import"


@pytest.fixture
def imported(pgwhatif, tmp_path):
    """Writes {name: content} as files, and imports them with any further arguments."""

    def run(files, *arguments, status=0):
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / name).write_bytes(data)
        arguments = [*files, *arguments, "--observations", "observed.toml"]
        done = pgwhatif("import", *arguments, status=status, cwd=tmp_path)
        found = SimpleNamespace(text=done.stdout, messages=done.stderr)
        if status == 0:
            found.scenario = tomllib.loads(done.stdout)
            found.runs = tomllib.loads((tmp_path / "observed.toml").read_text())["runs"]
            observed = found.runs[0]["observed"] if found.runs else {}
            found.observed = {metric: figure["value"] for metric, figure in observed.items()}
        return found

    return run
