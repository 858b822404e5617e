"""Snapshots of real servers, each of which does one thing that counters show only indirectly."""

import gzip
import json
from pathlib import Path

import pytest

APPLICATIONS = Path(__file__).resolve().parents[3] / "experiments/rig/measurements/apps"


@pytest.fixture
def server(imported, samples):
    def run(name):
        pair = json.loads(gzip.decompress((samples / f"snapshots/{name}.json.gz").read_bytes()))
        return imported({"before": json.dumps(pair[0]), "after": json.dumps(pair[1])})

    return run


@pytest.fixture
def simulated(pgwhatif, tmp_path):
    def run(found):
        (tmp_path / "today.toml").write_text(found.text)
        return json.loads(pgwhatif("run", tmp_path / "today.toml", "--json").stdout)

    return run


def application(imported, name):
    files = {
        end: (APPLICATIONS / f"{name}/busy-{end}.json").read_text() for end in ("before", "after")
    }
    return imported(files)


def tables(found):
    return {table["name"]: table for table in found.scenario["dataset"]["tables"]}


def operations(found):
    return [each["operations"] for each in found.scenario["workload"]["transactions"]]


def kinds(found):
    return [[operation["kind"] for operation in each] for each in operations(found)]


def test_a_prepared_begin_is_not_the_count_of_transactions(server):
    found = server("prepared-begins")
    assert [sorted(each) for each in kinds(found)] == [["insert", "lookup", *["update"] * 3]]
    assert found.scenario["workload"]["protocol"] == "prepared"


def test_rollbacks_are_work_too(server, simulated):
    found = server("rollbacks")
    assert kinds(found) == [["begin", "lookup", "rollback"], ["begin", "update", "commit"]]
    assert found.scenario["workload"]["transactions"][0]["weight"] == pytest.approx(90, abs=1)
    assert simulated(found)["tps"] == pytest.approx(1009, rel=0.05)


def test_partitions_are_one_table_and_idle_tables_stay(server):
    found = server("partitions")
    assert tables(found)["pgbench_accounts"]["rows"] == 500_000
    assert "pgbench_tellers" in tables(found)
    assert kinds(found) == [["lookup"]]
    assert "100 tables are taken for partitions" in found.messages


def test_a_foreign_key_locks_the_parent_row(server, simulated):
    found = server("foreign-key")
    assert [key["table"] for key in tables(found)["ord"]["foreign_keys"]] == ["cust"]
    each = simulated(found)["per_transaction"]
    assert each["wal_bytes"] == pytest.approx(6076, rel=0.15)
    assert each["full_page_images"] == pytest.approx(0.73, rel=0.15)


def test_partial_brin_and_deduplicated_indexes_keep_their_size(server):
    found = server("partial-indexes")
    _, partial, brin, owner = tables(found)["ev"]["indexes"]
    assert partial["row_share"] < 0.01
    assert brin["method"] == "brin"
    assert owner["deduplicated"]
    assert tables(found)["ev"]["autovacuum"] == {
        "vacuum_insert_threshold": 1000,
        "vacuum_insert_scale_factor": 0,
        "analyze_scale_factor": 0.001,
    }


def test_a_wide_update_writes_its_wal(server, simulated):
    wal = simulated(server("wide-update"))["per_transaction"]
    assert wal["wal_bytes"] - 8192 * wal["full_page_images"] == pytest.approx(977, rel=0.15)


def test_commits_that_do_not_wait_are_noticed(server):
    assert server("role-setting").scenario["postgres"]["synchronous_commit"] == "off"
    assert "synchronous_commit" not in server("prepared-begins").scenario["postgres"]


def test_untracked_statements_are_said_and_batches_kept(server):
    found = server("track-none")
    assert "pg_stat_statements.track is none" in found.messages
    assert [step["rows"] for step in operations(found)[0] if step["kind"] == "update"] == [20]
    assert "pooler" in found.text


def test_joins_foreign_keys_toast_and_vacuum_are_told_apart(imported):
    found = application(imported, "helpdesk")
    comments = tables(found)["comments"]
    assert {key["table"] for key in comments["foreign_keys"]} == {"tickets", "users"}
    assert comments["toast"]["share"] == pytest.approx(0.05, rel=0.35)
    joins = [step for each in operations(found) for step in each if step.get("table") == "users"]
    assert sorted(step.get("times", 1) for step in joins) == pytest.approx([1, 1.5, 10], rel=0.05)
    assert found.observed["per_transaction.buffer_reads"] == pytest.approx(5.22, rel=0.03)


def test_scans_of_two_partitions_and_a_sort_that_spills(imported):
    steps = [step for each in operations(application(imported, "telemetry")) for step in each]
    assert [step["partitions"] for step in steps if "partitions" in step] == [2]
    assert [step["kind"] for step in steps].count("sort") == 1
