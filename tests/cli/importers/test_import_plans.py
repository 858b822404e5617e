"""EXPLAIN's output and auto_explain logs, as `import` turns them into statements."""

import json

import pytest

ACTUAL = "  (cost=0.43..8.45 rows=1 width=40) (actual time=0.1..0.2 rows={} loops={})"


def node(depth, heading, rows=1, loops=1, *details):
    arrow = " " * (6 * depth - 4) + "->  " if depth else ""
    lines = [arrow + heading + ACTUAL.format(rows, loops)]
    return "\n".join(lines + [" " * (6 * depth + 2) + detail for detail in details]) + "\n"


def steps(found):
    """Each statement's operations, without the keys that are only assumed."""
    uniform = {"distribution": "uniform"}
    return [
        [{k: v for k, v in step.items() if v != uniform} for step in transaction["operations"]]
        for transaction in found.scenario["workload"]["transactions"]
    ]


def tables(found):
    return {table["name"]: table for table in found.scenario["dataset"]["tables"]}


@pytest.fixture
def sample(samples):
    return lambda name: (samples / "plans" / name).read_text()


@pytest.mark.parametrize("name", ["psql-18.txt", "compact-15.json"])
def test_real_plans_become_statements_that_run(imported, sample, pgwhatif, tmp_path, name):
    found = imported({name: sample(name)})
    join, pruned, queue, subplan, upsert = steps(found)
    assert join == [
        {"kind": "range_scan", "table": "tickets", "rows": 10},
        {"kind": "lookup", "step": "each_row", "table": "users"},
    ]
    assert (pruned[0]["partitions"], pruned[0]["mean_rows"]) == (2, 2.5)
    assert tables(found)["readings"]["partitions"] == 14
    assert (queue[0]["lock"], queue[0]["keys"]) == ("update", {"distribution": "oldest"})
    assert queue[1] == {"kind": "update", "step": "each_row", "table": "devices", "same_key": True}
    assert [step["fetch"] for step in subplan] == ["index_only"] * 2
    assert subplan[1]["step"] == "each_row"
    assert upsert == [{"kind": "upsert", "table": "latest", "rows": 10, "new_share": 0.2}]
    assert "2025" not in found.text
    assert found.scenario["origins"]["dataset"].startswith("assumed")
    assert "assumed: a plan shows no skew" in found.scenario["origins"].values()
    (tmp_path / "s.toml").write_text(found.text)
    done = pgwhatif("run", tmp_path / "s.toml", "--set", "workload.duration=50ms", "--json")
    assert json.loads(done.stdout)["tps"] > 0


FRAMES = {
    "border": lambda line: f"| {line:200} |",
    "continued": lambda line: f" {line:200}+",
    "expanded": lambda line: f"QUERY PLAN | {line}",
    "exported": lambda line: '"' + line.replace('"', '""') + '"',
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("name", ["psql-18.txt", "compact-15.json"])
def test_a_clients_frame_changes_nothing(imported, sample, name, frame):
    lines = sample(name).splitlines()
    if name.endswith(".json"):
        lines = "\n".join(json.dumps(json.loads(line), indent=2) for line in lines).splitlines()
        if frame == "exported":
            lines = ["\n".join(lines)]  # JSON is one cell.
    framed = imported({"framed": "\n".join(map(FRAMES[frame], lines))})
    assert steps(framed) == steps(imported({name: sample(name)}))


def test_the_order_of_members_changes_nothing(imported, sample):
    text = sample("compact-15.json")
    before_plan = {"JIT": {"Options": {}}, "Query Text": 'select \'{"a": "}\\\\\''}
    reordered = "\n".join(
        json.dumps([before_plan | dict(reversed(json.loads(line)[0].items()))])
        for line in text.splitlines()
    )
    assert steps(imported({"jsonb": reordered})) == steps(imported({"plain": text}))


def test_a_prefix_on_each_line_changes_nothing(imported, sample):
    for name in ("psql-18.txt", "server.log"):
        prefixed = "".join("db-1  | " + line for line in sample(name).splitlines(keepends=True))
        assert steps(imported({"copy": prefixed})) == steps(imported({name: sample(name)}))


@pytest.mark.parametrize("name", ["server.log", "server.csv", "server.json"])
def test_a_log_is_averaged_and_weighted(imported, sample, name):
    found = imported({name: sample(name)})
    assert [t.get("weight", 1) for t in found.scenario["workload"]["transactions"]] == [3, 1]
    assert steps(found) == [
        [{"kind": "range_scan", "table": "tickets", "mean_rows": (4 + 12 + 11) / 3}],
        [
            {"kind": "lookup", "table": "devices", "lock": "key_share"},
            {"kind": "update", "step": "next", "table": "latest"},
        ],
    ]
    assert "secret" not in found.text + found.messages


def test_filters_and_caches_become_times(imported):
    plan = (
        node(0, "Nested Loop Left Join", 40)
        + node(1, "Index Scan using a_key on a", 40, 1, "Rows Removed by Filter: 60")
        + node(1, "Memoize", 1, 40, "Hits: 15  Misses: 25")
        + node(2, 'Index Scan using "B key" on s."B b" x', 1, 25, "Index Cond: (x.id = a.b)")
    )
    outer, inner = steps(imported({"plan": plan}))[0]
    assert outer["rows"] == 100
    assert inner == {"kind": "lookup", "step": "each_row", "times": 0.25, "table": "s.B b"}


def test_workers_share_one_scan_and_sorts_come_last(imported):
    plan = (
        node(0, "Gather Merge", 300)
        + node(1, "Sort", 100, 3, "Worker 0:  actual time=1..2 rows=7 loops=1")
        + node(2, "Hash Join", 100, 3)
        + node(3, "Parallel Seq Scan on big", 1000, 3, "Rows Removed by Filter: 9000")
        + node(3, "Hash", 50, 3)
        + node(4, "Seq Scan on small", 50, 3)
    )
    found = imported({"plan": plan})
    small, big, hashed, ordered = steps(found)[0]
    assert (small["times"], big.get("times", 1)) == (3, 1)
    assert (hashed["kind"], hashed["rows"], hashed["probe_size"]) == ("hash", 50, "40kB")
    assert (ordered["kind"], ordered["rows"], ordered["times"]) == ("sort", 100, 3)
    assert tables(found)["big"]["rows"] == 30_000
    assert "parallel" in found.messages


def test_limits_stop_scans_and_unexecuted_nodes_cost_nothing(imported):
    plan = (
        node(0, "Limit", 5)
        + node(1, "Append", 5)
        + node(2, "Seq Scan on recent", 5, 1, "Rows Removed by Filter: 95")
        + "        ->  Seq Scan on archive  (cost=0.00..1.00 rows=1 width=4) (never executed)\n"
    )
    assert steps(imported({"plan": plan})) == [
        [{"kind": "sequential_scan", "table": "recent", "rows": 100}]
    ]


def test_bitmaps_tell_brin_and_gin(imported):
    found = imported(
        {
            "brin": node(0, "Bitmap Heap Scan on t", 500, 1, "Rows Removed by Index Recheck: 7000")
            + "  Heap Blocks: lossy=128\n"
            + node(1, "Bitmap Index Scan on t_at", 1280, 1, "Index Cond: (at > $1)"),
            "gin": node(0, "Bitmap Heap Scan on t", 18)
            + node(1, "Bitmap Index Scan on t_tags", 18, 1, "Index Cond: (tags @> '{a}'::text[])"),
        }
    )
    assert [statement[0]["rows"] for statement in steps(found)] == [7500, 18]
    methods = [index.get("method", "btree") for index in tables(found)["t"]["indexes"]]
    assert methods == ["btree", "brin", "gin"]


def test_an_update_takes_its_size_from_the_wal(imported):
    plan = node(0, "Update on t", 0, 1, "WAL: records=2 bytes=1138") + node(
        1, "Index Scan using t_pkey on t", 2, 1, "Index Cond: (id = ANY ('{4,90}'::integer[]))"
    )
    assert steps(imported({"plan": plan})) == [
        [{"kind": "update", "table": "t", "rows": 2, "changed_bytes": "500B"}]
    ]


def test_a_base_gives_the_tables_and_partitions_map_to_their_parent(imported, tmp_path):
    (tmp_path / "base.toml").write_text("""[[dataset.tables]]
        name = "events"
        rows = 1000
        partitions = 10
        indexes = [{ name = "key", column = "id" }, { name = "by_user", column = "user_id" }]""")
    plan = node(0, "Index Scan using any on events_2025 e", 4, 1, "Index Cond: (user_id = 3)")
    found = imported({"plan": plan}, "--base", "base.toml")
    assert "dataset" not in found.scenario
    assert steps(found) == [
        [{"kind": "range_scan", "table": "events", "index": "by_user", "rows": 4}]
    ]

    found = imported({"plan": plan + node(0, "Seq Scan on other", 70)}, "--base", "base.toml")
    assert {name: table["rows"] for name, table in tables(found).items()} == {
        "events": 1000,
        "other": 70,
    }
    assert "guesses: other;" in found.messages


def test_snapshots_give_the_tables_and_keep_their_mix_against_a_slow_log(imported, samples):
    files = {name: (samples / name).read_text() for name in ("before.json", "after.json")}
    alone = imported(files)
    plan = node(0, f"Seq Scan on {next(iter(tables(alone)))}", 9)
    found = imported({**files, "plan": plan})
    assert tables(found) == tables(alone)
    assert len(steps(found)) == 1
    slow = imported({**files, "log": "LOG:  duration: 1500.1 ms  plan:\n\t" + plan})
    assert steps(slow) == steps(alone)
    assert "log_min_duration" in slow.messages


def test_a_guess_can_be_corrected(imported):
    found = imported(
        {"plan": node(0, "Index Scan using k on t")}, "--set", "dataset.tables[0].rows=77"
    )
    assert tables(found)["t"]["rows"] == 77


@pytest.mark.parametrize(
    ("plan", "warning"),
    [
        (node(0, "Foreign Scan on far"), '"Foreign Scan" is not modelled'),
        (node(0, "Function Scan on f", 1, 1, "Buffers: shared hit=90"), "touches 90 buffers"),
        (node(0, "Index Scan using k on t", 0), "no row of t"),
        (
            node(0, "Insert on t", 0)
            + node(1, "Result")
            + "Trigger for constraint t_fkey: time=1 calls=1",
            "`foreign_keys`",
        ),
    ],
)
def test_what_is_left_out_is_said(imported, plan, warning):
    assert warning in imported({"plan": plan}).messages


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("\nSeq Scan on t  (cost=0.00..1.00 rows=1 width=4)", "line 2: the plan has no actual"),
        ('[{"Plan": {"Node Type": "Result"}}]', "line 1: the plan has no actual"),
        ('[{"Plan": {"Node Type": "Result",', "line 1: the JSON is damaged"),
        ('- Plan:\n    Node Type: "Result"', "text or JSON"),
        (node(0, "Nested Loop") + node(1, "Result"), "line 1: Nested Loop has 1 inputs"),
        (node(1, "Seq Scan on t"), "lacks its first line"),
        (node(0, "Seq Scan on t", "NaN"), '"rows=" has no count'),
        (node(0, "Seq Scan on t", "9" * 30), "out of range"),
        ("".join(node(depth, "Limit") for depth in range(101)), "100 levels"),
        (node(0, "Append") + node(1, "Seq Scan on t") * 1100, "1000 steps"),
    ],
    ids=range(10),
)
def test_a_bad_plan_is_refused_with_its_cause(imported, plan, cause):
    messages = imported({"bad.txt": plan}, status=2).messages
    assert "bad.txt: " in messages
    assert cause in messages
