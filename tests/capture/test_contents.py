"""What a capture and a snapshot say of a server under load, and what they must not."""

import json
from datetime import timedelta

import pytest

import pgwhatif as pg
from watched import EXTENSIONS, Capture, table_of

pytestmark = pytest.mark.slow

SCHEMA = f"""{EXTENSIONS}
CREATE TABLE shops (id int PRIMARY KEY, name text);
CREATE TABLE orders (id int PRIMARY KEY, shop int REFERENCES shops, state int, note text)
  WITH (fillfactor = 90, autovacuum_vacuum_insert_threshold = 77);
CREATE INDEX open_orders ON orders (shop) WHERE state = 0 AND note <> 'secret predicate';
CREATE TABLE events (day int, shop int) PARTITION BY RANGE (day);
CREATE TABLE events_early PARTITION OF events FOR VALUES FROM (0) TO (10);
CREATE TABLE events_late PARTITION OF events FOR VALUES FROM (10) TO (20);
CREATE INDEX ON events USING brin (shop);
CREATE TABLE "Odd 'name'; :wal_row" ("Key" int PRIMARY KEY);
INSERT INTO shops
  SELECT n, (SELECT string_agg(md5(n || '.' || i), '') FROM generate_series(1, 300) i)
  FROM generate_series(1, 20) n;
INSERT INTO orders
  SELECT n, n % 20 + 1, n % 100, repeat('x', 900) FROM generate_series(1, 40000) n;
VACUUM ANALYZE;
GRANT SELECT ON orders, shops TO monitor;
CREATE ROLE app LOGIN PASSWORD 'secret password';
ALTER ROLE app SET synchronous_commit = off;
ALTER ROLE app SET application_name = 'secret setting';
"""
# Only the first quarter of the orders is used, and that is more than shared buffers hold.
SCRIPT = """\\set id random(1, 10000)
BEGIN;
SELECT /* secret comment */ secret_alias.state FROM orders secret_alias
  JOIN shops ON shops.id = secret_alias.shop
  WHERE secret_alias.id = :id AND note <> 'secret literal';
UPDATE orders SET state = state + 1 WHERE id = :id;
INSERT INTO events VALUES (1, 1), (11, 2);
SELECT pg_sleep(0.002);
ROLLBACK;
"""
ONCE = """
WITH shops AS (SELECT id FROM orders WHERE shop > 19 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
  DELETE FROM events WHERE day IN (SELECT id + 100 FROM shops);
INSERT INTO "Odd 'name'; :wal_row" VALUES (1) ON CONFLICT ("Key") DO UPDATE SET "Key" = 2;
"""


@pytest.fixture(scope="module")
def server(new_server):
    with new_server(schema=SCHEMA) as started:
        yield started


@pytest.fixture(scope="module")
def capture(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    (folder / "script.sql").write_text(SCRIPT)
    with server.load(folder / "script.sql"):
        return server.capture(folder / "file", 6, "--plans", meanwhile=ONCE)


@pytest.fixture(params=["capture", "snapshot-sql"])
def snapshot(request, server, capture):
    return capture.last() if request.param == "capture" else server.snapshot()


def statement(snapshot, kind, tables):
    (found,) = (s for s in snapshot["statements"] if (s["kind"], s["tables"]) == (kind, tables))
    return found


def test_it_imports_as_a_scenario_that_runs(capture, tmp_path):
    (tmp_path / "file").write_text(capture.text)
    found = pg.import_files(tmp_path / "file", {"workload.duration": "2s"})
    names = {found.scenario[f"dataset.tables[{number}].name"] for number in range(4)}
    assert {"orders", "shops", "events"} < names
    assert found.scenario["workload.transactions[0].name"] == "1 write orders"
    assert pg.simulate(found.scenario).tps > 0


def test_records_are_a_series_in_order(capture):
    header, *timed = capture.records
    assert header["pgwhatif_capture"] == 1
    assert timed[-1]["reason"] == "finished"
    assert len(capture.all("heat")) == 1
    for kind in ("snapshot", "counters", "waits", "host"):
        times = [record["time"] for record in capture.all(kind)]
        assert len(times) > 1
        assert times == sorted(times)


def test_no_text_is_stored(server, capture):
    assert "secret" not in capture.text + json.dumps(server.snapshot())
    assert server.folder not in capture.text


def test_definitions(snapshot):
    orders, shops = table_of(snapshot, "orders"), table_of(snapshot, "shops")
    primary, partial = orders["indexes"]
    assert (primary["partial"], partial["partial"]) == (False, True)
    assert (primary["reltuples"], partial["reltuples"]) == pytest.approx((40000, 400), rel=0.2)
    assert partial["other_columns"] == ["note", "state"]
    assert partial["columns"][0]["n_distinct"] == 20
    assert orders["options"]["autovacuum_vacuum_insert_threshold"] == "77"
    (key,) = orders["foreign_keys"]
    assert (key["references"], key["columns"]) == (shops["relid"], ["shop"])
    assert shops["toast"]["bytes"] > 20 * 9000
    (events,) = snapshot["partitioned"]
    assert (events["relname"], events["columns"]) == ("events", ["day"])
    assert table_of(snapshot, "events_late")["parent"] == events["relid"]
    assert table_of(snapshot, "events_late")["indexes"][0]["method"] == "brin"
    assert [each["settings"] for each in snapshot["role_settings"]] == [
        {"synchronous_commit": "off"}
    ]


def test_statements_have_counters_and_a_shape(snapshot):
    update = statement(snapshot, "update", ["orders"])
    assert update["rows"] == update["calls"] > 0
    assert update["wal_bytes"] > 0
    assert update["shared_blks_dirtied"] > 0
    assert update["blk_read_time"] == 0
    assert update["filtered"] == ["id"]
    assert statement(snapshot, "insert", ["events"])["rows"] > update["rows"]
    assert {s["rollback"] for s in snapshot["statements"] if s["kind"] == "commit"} == {True}


def test_the_captures_own_work_is_kept_apart(capture):
    first, last = capture.all("snapshot")[0], capture.last()
    assert statement(last, "select", [])["shared_blks_hit"] < 100  # Only pg_sleep.
    commits = last["database"]["xact_commit"] - first["database"]["xact_commit"]
    assert commits == pytest.approx(last["own_commits"] - first["own_commits"], abs=20)


def test_parsed_shapes(capture):
    last = capture.last()
    assert statement(last, "select", ["orders", "shops"])["relations"] == [
        {
            "table": "orders",
            "access": "select",
            "equal": ["id"],
            "joined": ["shop"],
            "matched": ["note"],
        },
        {"table": "shops", "access": "select", "joined": ["id"]},
    ]
    assert statement(last, "insert", ["events"])["values_rows"] == 2
    queue = statement(last, "delete", ["orders", "events"])
    assert queue["skip_locked"]
    assert queue["limit"]
    assert queue["relations"] == [
        {
            "table": "orders",
            "access": "select",
            "lock": "update",
            "range": ["shop"],
            "ordered": ["id"],
        },
        {"table": "events", "access": "delete", "joined": ["day"]},
    ]
    (odd,) = statement(last, "upsert", ["odd 'name'; :wal_row"])["relations"]
    assert odd["equal"] == odd["assigned"] == ["Key"]


def test_waits_show_the_sleep(capture):
    rows = [row for record in capture.all("waits") for row in record["rows"]]
    assert any(row.get("wait_event") == "PgSleep" and row["this_database"] for row in rows)


def test_heat_finds_the_used_quarter(capture):
    heat, orders = capture.last("heat"), capture.table("orders")
    (relation,) = (each for each in heat["relations"] if each["relid"] == orders["relid"])
    assert relation["pages"] == orders["bytes"] // 8192
    entries = [sum(each[1] for each in extent) for extent in relation["extents"]]
    dirtied = [sum(each[3] for each in extent) for extent in relation["extents"]]
    assert len(entries) == 16
    assert min(entries[:4]) > 0
    assert min(dirtied[:4]) > 0
    assert sum(entries[:4]) > 0.8 * sum(entries)
    for pages, _, absent_s, _, clean_s, _ in relation["extents"][0]:
        assert absent_s <= clean_s <= pages * (heat["seconds"] + 0.02)


def test_host_is_read_on_the_server_itself(capture):
    assert capture.last("host")["memory_bytes"] > 2**28
    assert "not_on_server" not in capture.codes


def test_plans_are_those_that_the_role_may_ask_for(capture):
    plans = {each["id"]: json.dumps(each["Plan"]) for each in capture.last("plans")["plans"]}
    join = plans[statement(capture.last(), "select", ["orders", "shops"])["id"]]
    assert '"Index Columns": ["id"], "Index Name": "orders_pkey"' in join
    assert statement(capture.last(), "update", ["orders"])["id"] not in plans
    assert "plans_missing" in capture.codes


def test_planning_a_change_does_not_make_it(server, capture, tmp_path):
    insert = "INSERT INTO shops VALUES (21, 'new')"
    plans = server.capture(tmp_path / "file", 2, "--plans", user="owner", meanwhile=insert)
    assert any(each["Plan"].get("Operation") == "Insert" for each in plans.last("plans")["plans"])
    assert server.sql("SELECT count(*) FROM shops") == "21"


def test_python(server, tmp_path):
    file, shares = tmp_path / "file", []
    notices = pg.capture(
        file, server.conninfo("app"), duration=timedelta(seconds=1), progress=shares.append
    )
    assert {notice["code"] for notice in notices} == Capture(file).codes
    assert {"not_pg_monitor", "no_pg_buffercache", "no_column_statistics"} <= Capture(file).codes
    assert shares[-1] == 1
