"""The files and programs of release cc780bd, under the current build."""

import csv
import io
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from record import STORED, SWEEP, command_names, cpp_members, json_paths, python_names

import pgwhatif as pg
from pgwhatif.report import to_html

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[2]


def offered(kind):
    entries = map(json.loads, (STORED / "names.jsonl").read_text().splitlines())
    return {name: members for each, name, members in entries if each == kind}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "shop")


@pytest.fixture
def ask(pgwhatif, folder):
    return lambda words: pgwhatif(*words.split(), cwd=folder).stdout


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        place: leaf
        for key, member in members
        for place, leaf in leaves(member, f"{path}/{key}").items()
    }


def assert_keeps(old, new):
    kept = leaves(new)
    assert {place: kept.get(place) for place in leaves(old)} == leaves(old)


@pytest.mark.parametrize(
    "load",
    [
        lambda: pg.Result.load(STORED / "result.h5"),
        lambda: pickle.loads((STORED / "result.pickle").read_bytes()),
    ],
    ids=["hdf5", "pickle"],
)
def test_a_result_opens_whole(load):
    result = load()
    old, new = json.loads((STORED / "result.json").read_text()), result.to_dict()
    for document in old, new:
        document["scenario"]["toml"] = tomllib.loads(document["scenario"]["toml"])
        del document["version"]
    assert_keeps(old, new)
    assert result.warnings
    assert result.notices == [
        {"code": "unclassified", "key": "", "text": text} for text in result.warnings
    ]
    assert result.pools.empty
    assert result.relations.empty


def test_a_result_can_be_reported_and_run_again(ask):
    result = pg.Result.load(STORED / "result.h5")
    assert "promotion" in to_html([result])
    assert "clients=2" in ask("compare result.h5 --with workload.clients=2")
    assert pg.simulate(result.scenario).failover["promoted"] == "a"


@pytest.mark.parametrize("file", ["complete.toml", "calibrated.toml"])
def test_a_written_scenario_keeps_every_value_and_origin(ask, file):
    assert_keeps(
        tomllib.loads((STORED / file).read_text()), tomllib.loads(ask(f"show {file} --toml"))
    )
    assert json.loads(ask(f"run {file} --json"))["tps"] > 0


def test_a_setting_that_was_not_modelled_now_takes_effect():
    scenario = pg.load(STORED / "complete.toml")
    assert scenario.number("postgres.work_mem") == 64 * 2**20
    keys = {notice["key"] for notice in pg.simulate(scenario).notices}
    assert "postgres.statement_timeout" in keys
    assert "postgres.work_mem" not in keys


def test_a_calibration_keeps_its_uncertainty_and_its_observations(ask):
    ranges = json.loads(ask("run calibrated.toml --intervals --json"))["intervals"]
    assert ranges["tps"]["parameters"]["low"] < ranges["tps"]["parameters"]["high"]
    found = json.loads(ask("calibrate calibrated.toml observations.toml --no-fit --json"))
    assert sorted(row["observed"] for row in found["residuals"]) == [10, 400]


def test_a_sweep_goes_on_with_its_journal_and_has_its_columns(ask, folder):
    journal = (folder / "sweep.journal").read_text()
    old = list(csv.DictReader(io.StringIO((folder / "sweep.csv").read_text())))
    new = list(csv.DictReader(io.StringIO(ask(f"{SWEEP} --csv"))))
    assert (folder / "sweep.journal").read_text().startswith(journal)
    for column in "workload.clients", "replication", "seed", "error":
        assert [row[column] for row in new] == [row[column] for row in old]
    by_chance = ("mean_backends_by_wait.", ".by_cause.", "bottleneck.limits.", "_checkpoints_ms")
    lost = old[0].keys() - new[0].keys()
    assert {column for column in lost if not any(part in column for part in by_chance)} == set()


def test_a_users_catalog_gives_the_same_hardware(ask):
    old = tomllib.loads((STORED / "complete.toml").read_text())
    new = tomllib.loads(ask("show shop.toml --toml"))
    for key in "iops", "read_latency", "write_latency", "network_attached":
        assert new["storage"]["data"][key] == old["storage"]["data"][key]
    for key in "vcpus", "memory", "network_storage":
        assert_keeps(old["host"][key], new["host"][key])
    assert json.loads(ask("run shop.toml --set workload.mix=queue --json"))["tps"] > 0


def test_snapshots_import_and_run(ask):
    ask("import before.json after.json --output today.toml --observations observed.toml")
    result = json.loads(ask("run today.toml --set workload.duration=1s --json"))
    assert {table["name"] for table in result["tables"]} == {"customers", "orders", "events"}
    assert result["tps"] > 0


def test_verbs_flags_keys_and_catalog_entries_remain(ask):
    now = command_names(ask)
    for name, members in offered("command").items():
        assert set(members) - set(now[name]) == set(), name


@pytest.mark.parametrize(("question", "paths"), offered("json").items(), ids=offered("json"))
def test_json_keys_remain(ask, question, paths):
    assert set(paths) - json_paths(json.loads(ask(f"{question} --json"))) == set()


def test_python_names_and_parameters_remain():
    now = python_names()
    for name, parameters in offered("python").items():
        assert [each for each in now[name] if each in parameters] == parameters, name


def test_cpp_structs_and_enumerations_grow_only_at_the_end():
    now = cpp_members(ROOT / "lib/include")
    for name, members in offered("c++").items():
        assert now[name][: len(members)] == members, name


@pytest.mark.slow
def test_a_python_program_runs(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(Path(pg.__file__).parents[1])}
    subprocess.run([sys.executable, STORED / "program.py", tmp_path], env=environment, check=True)


def test_a_complete_scenario_keeps_writeback_unthrottled():
    stored = pg.Result.load(STORED / "result.h5").scenario
    assert stored.replace({"workload.clients": 3})["storage.data.wbt_latency"] == "0s"
