"""`pgwhatif calibrate`, and `pgwhatif run --intervals` on what it writes."""

import json

import pytest

IOPS = "storage.data.iops"


@pytest.fixture(scope="module")
def observed(pgwhatif, small, tmp_path_factory):
    """The TPS of the small scenario, had its device been limited to 1,200 IOPS."""
    truth = pgwhatif("run", small, "--set", f"{IOPS}=1200", "--set", "seed=9", "--json")
    path = tmp_path_factory.mktemp("calibrate") / "observed.toml"
    tps = json.loads(truth.stdout)["tps"]
    path.write_text(f'[[runs]]\nname = "Monday"\n[runs.observed]\ntps = {tps}\n')
    return path


def test_the_written_scenario_predicts_a_change_with_a_range(pgwhatif, small, observed, tmp_path):
    output = tmp_path / "calibrated.toml"
    done = pgwhatif("calibrate", small, observed, "--fit", IOPS, "--output", output, "--json")
    (limit,) = json.loads(done.stdout)["parameters"]
    assert limit["low"] < 1200 < limit["high"] < 1400

    change = ["--set", "workload.mix=select-only", "--json"]
    tps = json.loads(pgwhatif("run", output, *change, "--intervals").stdout)["intervals"]["tps"]
    truth = json.loads(pgwhatif("run", small, *change, "--set", f"{IOPS}=1200").stdout)["tps"]
    assert tps["low"] < truth < tps["high"]
    assert tps["low"] < tps["parameters"]["low"] < tps["predicted"]
    assert "90% ranges" in pgwhatif("run", output, "--intervals").stdout


def test_it_says_what_the_data_cannot_determine(pgwhatif, small, observed):
    report = pgwhatif("calibrate", small, observed, "--fit", IOPS, "--fit", "host.cpu.speed").stdout
    undetermined = report.split("The data cannot determine")[1]
    assert "host.cpu.speed: no observation depends on it" in undetermined
    assert IOPS not in undetermined


def test_bounds_and_priors_hold_a_parameter_back(pgwhatif, small, observed):
    def fitted(*options):
        done = pgwhatif("calibrate", small, observed, "--json", *options)
        return json.loads(done.stdout)["parameters"][0]["value"]

    assert fitted("--fit", f"{IOPS}=1500..") == 1500
    assert fitted("--fit", IOPS, "--prior", f"{IOPS}=1.01") > 1900


def test_no_fit_only_shows_residuals(pgwhatif, small, observed):
    done = pgwhatif("calibrate", small, observed, observed, "--no-fit")
    assert done.stdout.startswith("Residuals")
    assert "misses 2 of 2 observations" in done.stderr
    assert f"limits the simulated runs: {IOPS}" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fit", f"{IOPS}=500"], "KEY=LOW..HIGH"),
        (["--fit", f"{IOPS}=few..many"], "few"),
        (["--fit", IOPS, "--no-fit"], "cannot go with"),
        (["--prior", "host.memory=2"], "is not being fitted"),
        (["--prior", "host.cpu.speed=wide"], "--prior"),
        (["--output", "result.h5"], "in TOML"),
    ],
)
def test_bad_options_are_explained(pgwhatif, small, observed, tmp_path, options, message):
    assert (
        message in pgwhatif("calibrate", small, observed, *options, status=2, cwd=tmp_path).stderr
    )


def test_an_input_is_never_overwritten(pgwhatif, small, observed):
    before = observed.read_text()
    pgwhatif("calibrate", small, observed, "--output", observed, status=2)
    assert observed.read_text() == before
