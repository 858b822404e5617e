"""From a real server under an application's load to a scenario that does the same work."""

import subprocess
import time
from pathlib import Path

import pytest

import pgwhatif as pg
from watched import EXTENSIONS

pytestmark = pytest.mark.slow

APPLICATIONS = Path(__file__).resolve().parents[1] / "data/applications"
MIXES = {"jobs": {"add": 1, "work": 1}, "documents": {"open": 6, "browse": 3, "save": 1}}
SETTINGS = {"shared_buffers": "16MB", "full_page_writes": "off"}


@pytest.fixture(scope="module", params=MIXES)
def imported(request, new_server, tmp_path_factory):
    folder = APPLICATIONS / request.param
    file = tmp_path_factory.mktemp(request.param) / "capture"
    with new_server(SETTINGS, EXTENSIONS + (folder / "schema.sql").read_text()) as server:
        server.sql("GRANT pg_read_all_data TO monitor")
        words = [f"-f{folder / name}.sql@{weight}" for name, weight in MIXES[request.param].items()]
        words += ["-n", "-c4", "-R600", "-T600", "--random-seed=1", server.conninfo("owner")]
        with subprocess.Popen([server.programs / "pgbench", *words]) as client:
            try:
                time.sleep(4)
                server.capture(file, 15, "--plans")
            finally:
                client.kill()
    return pg.import_files(file, {"storage.data.profile": "gp3", "host.memory": "1GiB"})


def test_counts_are_reproduced(imported):
    residuals = imported.residuals
    for metric in ("tps", "per_transaction.wal_bytes", "per_transaction.buffer_reads"):
        row = residuals.loc[metric]
        assert row["simulated"] == pytest.approx(row["observed"], rel=0.25), imported.report


def test_heat_comes_from_the_samples_and_the_scenario_runs(imported):
    assert "samples of shared buffers" in imported.toml
    result = pg.simulate(imported.scenario)
    assert result.tps == pytest.approx(imported.residuals.loc["tps", "observed"], rel=0.05)
