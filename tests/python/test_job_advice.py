import pytest

import pgwhatif as pg

TABLE = {"name": "t", "rows": 1_000_000, "indexes": [{"name": "id"}, {"name": "k"}]}


@pytest.fixture
def server(small):
    return pg.load(small).replace({"dataset.pgbench_scale": 0, "dataset.tables": [TABLE]})


def test_a_job_is_told_what_shortens_it_and_what_that_does_to_p99(server):
    job = server.replace(
        {
            "measure": "vacuum",
            "vacuum": {"started_by": "autovacuum", "under_load": True},
            "start": {
                "cache": "cold",
                "lead_in": "2s",
                "dead_rows": {"count": 30_000, "stride": 5},
            },
            "postgres.autovacuum_vacuum_cost_delay": "20ms",
            "workload.rate": 100,
        }
    )
    advice = pg.advise(job, progress=False)
    changes = advice.changes.set_index("name")
    assert changes.elapsed_s.is_monotonic_increasing
    assert changes.loc["autovacuum_vacuum_cost_delay = 0"].margin > 2
    assert changes.loc["twice the vCPUs"].margin == pytest.approx(0, abs=0.05)
    assert (changes.p99_ms > 0).all()
    assert "The setting that helps most" in advice.summary
    assert pg.simulate(advice.scenarios[0]).vacuum["elapsed_s"] == changes.elapsed_s.iloc[0]


@pytest.mark.parametrize("measure", ["create_index", "rewrite", "backfill"])
def test_every_kind_of_job_gets_advice_and_is_told_that_it_ran_alone(server, measure):
    job = server.replace({"measure": measure, "start.cache": "cold", "backfill.rows": 50_000})
    advice = pg.advise(job, progress=False)
    assert advice.changes.margin.max() > 0.03
    assert f"{measure}.under_load" in [notice["key"] for notice in advice.notices]


@pytest.fixture
def churning(server):
    update = {"kind": "update", "changes_index": "k", "rows": 10}
    return server.replace(
        {
            "dataset.tables[0].rows": 200_000,
            "workload": {"rate": 150, "transactions": [{"operations": [update]}]},
            "postgres": {
                "autovacuum_naptime": "2s",
                "autovacuum_vacuum_scale_factor": 0.05,
                "autovacuum_vacuum_cost_delay": "100ms",
            },
        }
    )


def test_autovacuum_gets_the_smallest_limit_that_keeps_up(churning):
    advice = pg.advise_autovacuum(churning, progress=False)
    needed = advice.scenarios[0]["postgres.autovacuum_vacuum_cost_limit"]
    assert advice.statements == [
        f"ALTER SYSTEM SET autovacuum_vacuum_cost_limit = '{needed}';",
        "SELECT pg_reload_conf();",
    ]
    for scenario, note in zip(advice.scenarios, advice.changes.note, strict=True):
        limit = scenario["postgres.autovacuum_vacuum_cost_limit"]
        assert (note == "keeps up") == (limit is None or limit >= needed)
    assert pg.advise_autovacuum(advice.scenarios[0], progress=False).statements == []


def test_a_table_that_overrides_the_server_is_reset_by_its_quoted_name(churning):
    own = {"dataset.tables[0].name": 'app.Or"ders', "dataset.tables[0].autovacuum.enabled": False}
    statements = pg.advise_autovacuum(churning.replace(own), progress=False).statements
    assert statements[-1] == 'ALTER TABLE "app"."Or""ders" RESET (autovacuum_enabled);'


def test_autovacuum_needs_a_rate(server):
    with pytest.raises(pg.InputError, match="give the rate"):
        pg.advise_autovacuum(server, progress=False)
