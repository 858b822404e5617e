"""The stored measurements against their predictions. These fail when accuracy regresses."""

import json
import subprocess
import sys
import tomllib
from statistics import median, quantiles

import pytest

from accuracy import applications, imported, own_server, ranges
from accuracy.cases import MEASUREMENTS, compare, read_case, stored_cases
from accuracy.prediction import SEEDS, thread_pool
from accuracy.scenario import RIG
from accuracy.targets import scores


def predict(file):
    command = [sys.executable, RIG / "predict", file, "--seeds=1"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "script", ["compare", "explain", "fit", "measure", "report", "../estimate/judge"]
)
def test_scripts_start_from_any_folder(script, tmp_path):
    command = [sys.executable, RIG / script, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert done.stdout.startswith("usage:")


def test_predict_reads_only_the_setup(tmp_path):
    case = read_case("select-net3k")
    (tmp_path / "case.json").write_text(json.dumps({"setup": case.setup}))
    result = json.loads(predict(tmp_path / "case.json").stdout)
    assert result["tps"] == pytest.approx(case.measured["tps"], rel=0.05)


def test_predict_names_a_missing_field(tmp_path):
    case = json.loads((MEASUREMENTS / "cases/select-net3k.json").read_text())
    del case["setup"]["clients"]
    (tmp_path / "case.json").write_text(json.dumps(case))
    done = predict(tmp_path / "case.json")
    assert done.returncode == 2
    assert "case.json" in done.stderr
    assert "clients" in done.stderr


def test_writeback_makes_fast_and_slow_seconds_alternate():
    comparison = compare(read_case("update-net3k"), 1)
    for figure in ("tps", "reads", "writes", "wal", "images"):
        assert abs(comparison.errors[figure]) < 0.1, figure
    measured = quantiles(comparison.case.measured["tps_per_second"], n=5)
    predicted = quantiles(comparison.runs[0]["timeline"]["tps"], n=5)
    assert predicted[0] == pytest.approx(measured[0], rel=0.2)
    assert predicted[-1] == pytest.approx(measured[-1], rel=0.2)
    assert predicted[-1] > 3 * predicted[0]


@pytest.fixture(scope="module")
def comparisons():
    with thread_pool() as pool:
        return list(pool.map(lambda case: compare(case, SEEDS), stored_cases()))


@pytest.mark.slow
def test_the_development_set_meets_its_aims(comparisons):
    found = scores(comparisons, "development")
    assert found
    assert [score for score in found if not score.met] == []


@pytest.mark.slow
def test_replication_misses_only_where_that_is_published(comparisons):
    (tps,) = scores(comparisons, "replication")
    assert len(tps.errors) - tps.within <= 3
    assert tps.median < 0.05


@pytest.mark.slow
def test_errors_are_no_larger_than_published(comparisons):
    published = tomllib.loads(ranges.MODEL_ERRORS.read_text())
    for metric, figure in ranges.METRICS.items():
        assert ranges.sigma(comparisons, figure) < 1.15 * published[metric]["sigma"], metric


@pytest.mark.slow
def test_snapshots_on_one_device_predict_the_others():
    _, *others = own_server.predictions()
    assert others
    for case, result in others:
        assert result["tps"] == pytest.approx(own_server.commits_per_s(case), rel=0.15), case.name


@pytest.mark.slow
def test_snapshots_predict_applications_within_their_aim():
    found = imported.predictions(imported.snapshots, watched=("busy",), seeds=1)
    assert median(imported.errors(found, "tps")) < 0.12


@pytest.mark.slow
def test_captures_predict_applications_no_worse_than_published():
    names = applications.NAMES + applications.CAPTURED_ONLY + applications.UNSEEN
    found = imported.predictions(imported.capture, names, watched=("busy",), seeds=1)
    published = tomllib.loads(imported.MODEL_ERRORS.read_text())["tps"]["sigma"]
    assert imported.sigma(found, "tps") < 1.15 * published


@pytest.mark.slow
def test_written_applications_are_within_their_aims():
    cases = applications.compare_all()
    for figure, aim in {"tps": 0.10, "reads": 0.12, "writes": 0.12, "wal": 0.12}.items():
        assert median(applications.error_sizes(cases, figure)) < aim, figure


@pytest.mark.slow
def test_a_queue_and_its_purge_are_imported_as_such():
    scenario = imported.import_watched(imported.capture, "dispatch", "busy")
    steps = [step for each in scenario["workload"]["transactions"] for step in each["operations"]]
    heads = {
        (step.get("index", ""), step.get("rows", 1))
        for step in steps
        if step.get("keys", {}).get("distribution") == "oldest"
    }
    assert heads == {("jobs_waiting", 1), ("", 15)}


@pytest.mark.slow
def test_values_replaced_before_a_capture_are_imported():
    tables = imported.import_watched(imported.capture, "wiki", "busy")["dataset"]["tables"]
    (articles,) = (table for table in tables if table["name"] == "articles")
    assert articles["toast"]["replaced"] == pytest.approx(12_823, rel=0.1)


@pytest.mark.slow
def test_an_ordered_index_that_misses_takes_new_entries_by_its_heat():
    tables = imported.import_watched(imported.capture, "social", "busy")["dataset"]["tables"]
    (likes,) = (table for table in tables if table["name"] == "likes")
    assert sum(each.get("writes", 0) for each in likes["indexes"][0]["heat"]) > 0.9
