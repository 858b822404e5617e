import csv
import io
import json
import subprocess
import time

import h5py
import pytest

GRID = ["--vary", "storage.data.iops=1000,2000", "--vary", "host.memory=256MiB,1GiB"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_row_is_the_run_of_its_point_and_seed(pgwhatif, small):
    rows = rows_of(pgwhatif("sweep", small, *GRID, "--replications", 2, "--csv").stdout)
    assert [(row["storage.data.iops"], row["host.memory"], row["seed"]) for row in rows] == [
        (iops, memory, seed)
        for iops in ("1000", "2000")
        for memory in ("256MiB", "1GiB")
        for seed in "12"
    ]
    changes = ["--set=storage.data.iops=1000", "--set=host.memory=1GiB", "--set=seed=2"]
    alone = json.loads(pgwhatif("run", small, *changes, "--json").stdout)
    assert float(rows[3]["tps"]) == alone["tps"]
    assert float(rows[3]["devices.data.reads.iops"]) == alone["devices"][0]["reads"]["iops"]
    assert rows[3]["bottleneck"] == alone["bottleneck"]["limit"]


def test_the_thread_count_changes_nothing(pgwhatif, small):
    one, four = (pgwhatif("sweep", small, *GRID, "--csv", "--threads", n).stdout for n in (1, 4))
    assert one == four


def test_a_list_of_points_may_hold_inline_tables(pgwhatif, small, tmp_path):
    latency = "{p50='1ms',p99='9ms'}"
    points = [f"--point=workload.clients=1,storage.data.read_latency={latency}", "--point=seed=7"]
    text = pgwhatif("sweep", small, *points, "--output", tmp_path / "points.h5").stdout
    assert latency in text
    with h5py.File(tmp_path / "points.h5") as file:
        table = file["table"]
        assert list(table["storage.data.read_latency"].asstr()) == [latency, ""]
        assert list(table["seed"]) == [1, 7]
        assert table["latency_ms.p99"].attrs["unit"] == "ms"
    assert [path.name for path in tmp_path.iterdir()] == ["points.h5"]


def test_a_bad_point_keeps_its_row_and_the_others(pgwhatif, small, tmp_path):
    output = tmp_path / "table.csv"
    vary = "postgres.shared_buffers=32MB,4GB,64MB"
    done = pgwhatif("sweep", small, "--vary", vary, "--output", output, status=1)
    assert "1 of 3 runs failed" in done.stderr
    rows = rows_of(output.read_text())
    assert [bool(row["tps"]) for row in rows] == [True, False, True]
    assert "shared_buffers" in rows[1]["error"]


def test_a_killed_sweep_resumes(command, pgwhatif, small, tmp_path):
    output, journal = tmp_path / "table.csv", tmp_path / "table.csv.journal"
    arguments = ["sweep", small, "--threads=1", f"--output={output}", "--vary"]
    with subprocess.Popen([command, *arguments, "workload.duration=1s,2s,24h"]) as process:
        while process.poll() is None and not (
            journal.exists() and journal.read_text().count('"error":""}') == 2
        ):
            time.sleep(0.01)
        process.kill()
    assert not output.exists()
    journal.write_text(journal.read_text()[:-20])

    done = pgwhatif(*arguments, "workload.duration=1s,2s,3s")
    assert "1 of 3 runs came from" in done.stderr
    assert not journal.exists()
    resumed = output.read_bytes()
    pgwhatif(*arguments, "workload.duration=1s,2s,3s")
    assert resumed == output.read_bytes()


def test_a_journal_serves_only_the_same_scenario(pgwhatif, small, tmp_path):
    arguments = ["sweep", small, "--replications=2", f"--journal={tmp_path / 'kept'}"]
    pgwhatif(*arguments)
    assert "came from" not in pgwhatif(*arguments, "--set=host.vcpus=2").stderr
    assert "2 of 2 runs came from" in pgwhatif(*arguments).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--vary"),
        (["--vary=storage.data.iosp=1,2"], "unknown key"),
        (["--vary=storage.data.iops=3,000"], "commas"),
        (["--vary=seed=1,,2"], "empty"),
        (["--vary=seed=1,2", "--point=seed=3"], "twice"),
        (["--replications=2", "--output=table.xlsx"], ".csv"),
        (["--replications=2", "--journal=notes.txt"], "not a sweep's journal"),
    ],
)
def test_bad_options_are_refused(pgwhatif, small, tmp_path, options, message):
    (tmp_path / "notes.txt").write_text("mine")
    assert message in pgwhatif("sweep", small, *options, status=2, cwd=tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
