import pickle

import pytest

import pgwhatif as pg

IOPS = "storage.data.iops"


@pytest.fixture(scope="module")
def guess(small):
    return pg.load(small)


@pytest.fixture(scope="module")
def calibration(guess):
    truth = pg.simulate(guess.replace({IOPS: 1200, "seed": 9}))
    return pg.calibrate(guess, {"tps": truth.tps}, {IOPS: (500, 5000), "host.cpu.speed": None})


def test_recovers_a_limit_and_not_the_idle_cpu(calibration):
    assert calibration.parameters["determined"].to_dict() == {IOPS: True, "host.cpu.speed": False}
    assert calibration.scenario[IOPS] == pytest.approx(1200, rel=0.05)
    assert calibration.scenario.parameters.loc[IOPS, "origin"] == "fitted"
    assert abs(calibration.residuals.loc[("observed", "tps"), "sigmas"]) < 1
    assert "cannot determine" in str(pickle.loads(pickle.dumps(calibration)))


def test_a_changed_scenario_carries_the_uncertainty(calibration):
    scenario = pickle.loads(pickle.dumps(calibration.scenario)).replace({"workload.clients": 32})
    result = pg.simulate(scenario)
    ranges = pg.intervals(result)
    tps, cpu = ranges.loc["tps"], ranges.loc["cpu_busy_cores"]
    assert tps["low"] < tps["parameters_low"] < result.tps < tps["parameters_high"] < tps["high"]
    assert cpu["parameters_high"] > 2 * cpu["predicted"]


def test_a_file_and_a_list_of_runs_agree(guess, tmp_path):
    path = tmp_path / "observed.toml"
    path.write_text(
        '[[runs]]\nname = "one"\nset = {"workload.clients" = 1}\n'
        "observed = {tps = {value = 500, uncertainty = 7}}\n"
    )
    observed = {"tps": {"value": 500, "uncertainty": 7}}
    runs = [{"name": "one", "set": {"workload.clients": 1}, "observed": observed}]
    from_file, from_list = pg.calibrate(guess, path, []), pg.calibrate(guess, runs, [])
    assert from_file.residuals.equals(from_list.residuals)
    assert from_file.parameters.empty
    alone = pg.simulate(guess.replace({"workload.clients": 1}))
    assert from_file.residuals["simulated"].item() == alone.tps


def test_a_tight_prior_holds_a_default_parameter(guess):
    found = pg.calibrate(guess, {"cpu_busy_cores": 0.5}, priors={"host.cpu.speed": 1.001})
    assert found.parameters.loc["host.cpu.speed", "value"] == pytest.approx(1, abs=0.01)


def test_bad_requests_are_explained(guess):
    with pytest.raises(pg.InputError, match="must be a pair"):
        pg.calibrate(guess, {"tps": 1}, {IOPS: 500})
    with pytest.raises(pg.InputError, match="not being fitted"):
        pg.calibrate(guess, {"tps": 1}, IOPS, priors={"host.memory": 2})
    with pytest.raises(TypeError, match="expected a Result"):
        pg.intervals(guess)
