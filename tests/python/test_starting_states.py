"""What autovacuum finds at the start of a run, and the queues that feed it."""

import pgwhatif as pg


def run(table, transactions, start="fresh"):
    scenario = {
        "postgres": {"autovacuum_naptime": "5s"},
        "dataset": {"pgbench_scale": 0, "tables": [{"name": "t", "rows": 1_000_000} | table]},
        "workload": {"transactions": transactions, "rate": 500, "duration": "20s"},
        "start": {"table": start},
    }
    return pg.simulate(pg.Scenario(scenario))


def test_two_queues_on_one_table_keep_their_own_heads():
    indexes = [{"name": "key"}, {"name": "waiting", "row_share": 0.001, "inserted_share": 0}]
    oldest = {"table": "t", "keys": {"distribution": "oldest"}}
    claim = oldest | {"kind": "lookup", "index": "waiting", "lock": "update"}
    purge = oldest | {"kind": "delete", "rows": 10}
    found = run({"indexes": indexes}, [{"operations": [claim]}, {"operations": [purge]}])
    assert 1_000_000 - found.tables.loc["t", "rows"] > 45_000


def test_replaced_values_await_vacuum():
    toast = {"share": 0.1, "width": "3900B", "replaced": 5000}
    lookup = {"operations": [{"kind": "lookup", "table": "t"}]}
    (vacuum,) = run({"indexes": [{}], "toast": toast}, [lookup]).autovacuum["runs"]
    assert "TOAST" in vacuum["table"]
    assert 9500 < vacuum["rows_removed"] <= 10_000


def test_an_aged_table_is_too_little_frozen_for_a_few_inserts_to_bring_a_vacuum():
    work = [{"operations": [{"kind": kind, "table": "t"}]} for kind in ("update", "insert")]
    table = {"indexes": [{}]}
    assert run(table, work, "fresh").autovacuum["runs"]
    assert not run(table, work, "aged").autovacuum["runs"]
