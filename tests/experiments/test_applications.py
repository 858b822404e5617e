"""The parts of the rig's work on whole applications that need neither root nor emulated disks."""

import json
import subprocess
from pathlib import Path

import pytest

from accuracy import jobs
from measuring.application import read_application
from measuring.captures import capturing, own_commits_per_second, prepare_capture
from measuring.cluster import Cluster
from measuring.explaining import LOGGING, logged_plans, statements_of, typical, without_parameters
from measuring.plan import read_plans
from measuring.system import RIG


def test_plan_repeats_every_stored_case():
    plans = read_plans(RIG / "plans/apps.toml", lambda name: True)
    setups = {name: setup for plan in plans for name, setup in plan.cases.items()}
    assert {"helpdesk/memory", "sysbench/vacuum-sbtest", "telemetry/quiet"} <= setups.keys()
    for file in (RIG / "measurements/apps").glob("*/*.json"):
        if "setup" not in (stored := json.loads(file.read_text())):
            continue
        name = f"{file.parent.name}/{file.stem.removesuffix('-capture')}"
        setup, stored = setups[name], stored["setup"]
        for key in stored.keys() - {"host", "rate"}:
            assert setup[key] == stored[key], (name, key)
        assert ("rate" in stored) == ("rate_from" in setup), name


@pytest.mark.slow
@pytest.mark.parametrize("job", jobs.stored_jobs(), ids=lambda job: job.name)
def test_a_job_takes_about_as_long_as_it_did(job):
    bound = 0.15 if job.group == "development" else 0.25
    assert jobs.error_of(jobs.predict_job(job, seeds=1).seconds) < bound


@pytest.mark.parametrize(
    ("description", "complaint"),
    [("", "either `scripts` or `sysbench`"), ("scripts = { view = 1 }", "has no view.sql")],
)
def test_incomplete_application_is_refused(tmp_path, description, complaint):
    (tmp_path / "app.toml").write_text(description)
    with pytest.raises(ValueError, match=complaint):
        read_application(tmp_path)


@pytest.mark.slow
def test_each_statement_of_a_script_finds_its_settled_plan(running_server, programs, tmp_path):
    script = tmp_path / "script.sql"
    script.write_text(
        "\\set id random(1, 100)\nBEGIN;\nSELECT relname FROM pg_class\n  WHERE oid = :id::oid;\n"
        "SELECT count(*) FROM pg_am;\nCOMMIT;\n"
    )
    with running_server(LOGGING) as connection:
        pgbench = [
            programs / "pgbench",
            *connection,
            "-Uowner",
            "-nMprepared",
            "-t20",
            "-f",
            script,
        ]
        subprocess.run([*pgbench, "postgres"], check=True)
        plans = logged_plans(Path(connection[1], "log").read_text())
    begin, lookup, count, commit = map(without_parameters, statements_of(script))
    assert not plans.keys() & {begin, commit}
    assert len(plans[lookup]) == len(plans[count]) == 20
    assert "Index Cond: (oid = $1)" in typical(plans[lookup])
    assert typical(plans[count]).startswith("Aggregate")


@pytest.mark.slow
def test_a_case_is_captured_without_counting_the_capture(running_server, programs):
    setup = {"capture": True, "database": "postgres", "lead_in_seconds": 0, "seconds": 3}
    with running_server({}) as connection:
        cluster = Cluster(programs, Path(connection[1]), Path(connection[1]))
        subprocess.run([programs / "createuser", *connection, "-Uowner", "-s", "postgres"])
        prepare_capture(cluster, setup)
        with capturing(cluster, setup) as taken:
            pass
    (capture,) = taken
    assert '"record":"heat"' in capture
    assert own_commits_per_second(capture) > 0
