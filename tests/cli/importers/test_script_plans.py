"""Scripts with plan files beside them, and with variables from pgbench's command line."""

import pytest
import tomllib

TABLES = """
[[dataset.tables]]
name = "tickets"
rows = 20000
indexes = [
  { name = "tickets_pkey", column = "id" },
  { name = "tickets_inbox", column = "tenant_id, created_at", rows_per_value = 100 },
  { name = "tickets_open", column = "tenant_id", rows_per_value = 7.5 },
]
[[dataset.tables]]
name = "readings"
rows = 162000
partitions = 14
indexes = [{ name = "by_device", column = "device_id, at", rows_per_value = 3 }]
""" + "".join(
    f'[[dataset.tables]]\nname = "{name}"\nrows = {rows}\n'
    f'indexes = [{{ name = "{name}_pkey", column = "{key}" }}]\n'
    for name, rows, key in [
        ("users", 6000, "id"),
        ("tenants", 200, "id"),
        ("devices", 4000, "id"),
        ("latest", 4000, "device_id"),
    ]
)
INBOX = r"""\set tenant random_zipfian(1, 200, 1.2)
SELECT t.subject, u.name FROM tickets t JOIN users u ON u.id = t.requester_id
  WHERE t.tenant_id = :tenant ORDER BY t.created_at DESC LIMIT 10;
"""
ZIPFIAN = {"distribution": "zipfian", "parameter": 1.2}


@pytest.fixture
def load(pgwhatif, tmp_path):
    """The operations of a script, or the message with which it is refused."""

    def run(script, plans=None, *arguments, status=0):
        (tmp_path / "s.toml").write_text(TABLES + '[workload]\nscript = "work.sql"\n')
        (tmp_path / "work.sql").write_text(script)
        if plans is not None:
            (tmp_path / "work.plan").write_text(plans)
        done = pgwhatif("show", "s.toml", "--toml", *arguments, status=status, cwd=tmp_path)
        if status != 0:
            return done.stderr
        return tomllib.loads(done.stdout)["workload"]["transactions"][0]["operations"]

    return run


@pytest.fixture
def plans(samples):
    """Those of queries.sql, one by one."""
    return (samples / "plans/psql-18.txt").read_text().split("QUERY PLAN")[1:]


def test_the_plan_gives_the_shape_and_the_script_the_keys(load, plans):
    history = r"""\set day 12 - random_exponential(0, 11, 3)
        \set device random(1, 4000)
        SELECT at FROM readings WHERE device_id = :device
          AND at >= date '2025-03-01' + :day AND at < date '2025-03-03' + :day;"""
    tickets, users, readings = load(INBOX + history, plans[0] + plans[1])
    assert (tickets["index"], tickets["rows"], tickets["keys"]) == ("tickets_inbox", 10, ZIPFIAN)
    assert users == {"step": "each_row", "table": "users"}
    assert readings["partitions"] == 2
    assert readings["keys"] == {"distribution": "exponential", "parameter": 3, "reversed": True}


def test_statements_without_a_plan_are_read_from_their_text(load, plans):
    script = f"BEGIN; SELECT 1 FROM devices WHERE id = 1;\n{INBOX} SELECT now(); COMMIT;"
    tables = [operation.get("table") for operation in load(script, plans[0] * 2)]
    assert tables == [None, "devices", "tickets", "users", None, None]


def test_a_log_is_matched_by_text_and_shows_inside_functions(load, samples):
    script = r"""\set n random_zipfian(1, 4000, 1.2)
        \set tenant random(1, 200)
        SELECT rename_device(:n);
        SELECT subject FROM tickets WHERE tenant_id = :tenant AND status = 'a' AND subject <> '';"""
    log = (samples / "plans/server.log").read_text()
    locked, updated, tickets = load(script, log)
    assert (locked["lock"], locked["keys"]) == ("key_share", ZIPFIAN)
    assert (updated["kind"], updated["step"], updated["keys"]) == ("update", "next", ZIPFIAN)
    assert (tickets["index"], tickets["mean_rows"]) == ("tickets_open", 9)
    assert len(load("SELECT rename_device(1)", log)) == 2


def test_one_execution_gives_way_to_the_rows_that_an_index_declares(load):
    plan = """Index Scan using tickets_open on tickets (actual rows=31 loops=1)
      Index Cond: (tenant_id = 4)"""
    script = "\\set t random(1, 200)\nSELECT * FROM tickets WHERE tenant_id = :t"
    assert load(script, plan)[0]["mean_rows"] == 7.5
    assert load(script, plan + "\n" + plan)[0]["rows"] == 31


def test_refusals_name_the_plan_file(load, plans):
    assert "line 2: a statement on several tables" in (message := load(INBOX, status=2))
    assert "as work.plan" in message
    assert "work.plan, line 3: no statement" in load(INBOX, plans[1], status=2)
    missing = plans[0].replace("on users", "on people")
    assert "work.plan, line 3: the dataset has no table people" in load(INBOX, missing, status=2)
    hidden = "Result (actual rows=1 loops=1)\n  Buffers: shared hit=50"
    assert "log_nested_statements" in load("SELECT f(1)", hidden, status=2)


def test_scale_must_be_given_without_pgbenchs_tables(load):
    script = "\\set k random(1, 1000 * :scale)\nSELECT * FROM devices WHERE id = :k"
    assert "set workload.scale" in load(script, status=2)
    for given in ("workload.scale=2", "workload.define=scale=2"):
        assert load(script, None, "--set", given)[0]["keys"] == {"last": 0.5}


def test_a_transcript_gives_the_variables(imported, tmp_path):
    (tmp_path / "base.toml").write_text(TABLES)
    (tmp_path / "work.sql").write_text("SELECT * FROM devices WHERE id = :scale + :top + :low")
    transcript = """$ pgbench -n -s 3 -D top=40 -Dword=private \\
          --define='low=2' -f work.sql
        transaction type: work.sql
        scaling factor: 3
        number of clients: 2
        number of transactions actually processed: 100
        tps = 100.0"""
    found = imported({"run.txt": transcript}, "--base", "base.toml")
    assert found.scenario["workload"]["scale"] == 3
    assert found.scenario["workload"]["define"] == "top=40, word=text, low=2"
    assert "dataset" not in found.scenario
