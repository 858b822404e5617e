"""The estimate over days and months, against closed forms and against runs."""

import math

import pytest

import pgwhatif as pg

DAY = 86_400
MONTH = 365.25 / 12 * DAY
FIXED = {"read_latency": "1ms", "write_latency": "1ms", "latency_sigma": 0}
BURSTY = {"iops": 100, "burst_iops": 1100, "burst_duration": "1h"}


def lookups(device=None, **workload):
    """Of a table that is far larger than memory."""
    return pg.Scenario(
        {
            "host": {"vcpus": 8, "memory": "1GiB"},
            "storage": {"data": FIXED | (device or {})},
            "dataset": {"pgbench_scale": 1000},
            "workload": {"mix": "select-only", "clients": 16} | workload,
        }
    )


def writes(operation, rows=10_000_000, **changes):
    table = {"name": "t", "rows": rows, "row_width": "100B", "indexes": [{"name": "key"}]}
    scenario = {
        "host": {"vcpus": 8, "memory": "8GiB"},
        "storage": {"data": FIXED},
        "dataset": {"pgbench_scale": 0, "tables": [table]},
        "workload": {
            "transactions": [{"operations": [operation | {"table": "t"}]}],
            "rate": 1000,
            "duration": "10d",
        },
    }
    return pg.Scenario(scenario).replace(changes)


def milestones(result):
    return {each["code"]: each for each in result.estimate["outlook"]["milestones"]}


def reads_per_second(scenario):
    found = pg.estimate(scenario.replace({"workload.duration": "1min", "storage.data.iops": 0}))
    return found.tps * found.per_transaction["device_reads"]


def triangle(peak, length):
    return {"rate": 0, "rate_changes": [{"time": f"{length / 2}s", "rate": peak}]} | {
        "repeat_every": f"{length}s"
    }


def test_a_run_repeats_its_load_curve():
    run = pg.simulate(lookups(duration="40s", **triangle(400, 10)))
    assert run.tps == pytest.approx(200, rel=0.05)
    tps = run.timeline["tps"].to_numpy().reshape(4, 10)
    assert (tps[:, 4] > 3 * tps[:, 0]).all()


def test_a_pool_repeats_its_own_curve():
    curve = triangle(400, 10)
    pool = {"mix": "select-only", "clients": 8, "rate_changes": curve["rate_changes"]}
    scenario = lookups(rate=10, duration="40s", repeat_every="10s", pools=[pool])
    assert pg.simulate(scenario).pools["tps"].iloc[0] == pytest.approx(200, rel=0.05)
    reads = pg.estimate(scenario).timeline["read_iops"]
    assert reads.max() > 10 * reads.min()


def test_a_curve_longer_than_its_cycle_is_refused():
    with pytest.raises(pg.InputError, match=r"workload\.rate_changes.*repeat_every"):
        pg.estimate(lookups(**triangle(400, 10) | {"repeat_every": "2s"}))


@pytest.mark.parametrize("balance", [1, 0.25])
def test_credits_last_for_their_balance_over_the_overdraft(balance):
    scenario = lookups(BURSTY | {"burst_balance": balance}, rate=200, duration="2d")
    found = pg.estimate(scenario)
    expected = balance * 1000 * 3600 / (reads_per_second(scenario) - 100)
    spent = milestones(found)["credits_spent"]
    assert spent["time_s"] == pytest.approx(expected, rel=0.02)
    assert spent["key"] == "storage.data.burst_duration"
    assert found.devices.loc["data", "burst_ends_s"] == spent["time_s"]
    assert milestones(found)["arrival_backlog"]["time_s"] == pytest.approx(expected, rel=0.02)
    assert found.estimate["headroom"] < 0


def test_the_instances_credits_are_named_apart():
    limits = {f"host.network_storage.{key}": value for key, value in BURSTY.items()}
    scenario = lookups({"network_attached": True}, rate=200, duration="2d").replace(limits)
    found = pg.estimate(scenario)
    assert milestones(found)["credits_spent"]["key"] == "host.network_storage.burst_duration"
    assert found.bottleneck["limit"] == "instance IOPS"
    assert "data_credits" not in found.timeline


def test_credits_that_refill_at_night_last():
    found = pg.estimate(lookups(BURSTY, **triangle(100, DAY)))
    assert found.estimate["outlook"]["duration_s"] == pytest.approx(30 * DAY)
    assert milestones(found) == {}
    credits = found.timeline["data_credits"]
    assert 0 < credits.min() < 0.9
    assert credits.loc[29 * DAY :].max() == 1
    assert "burst_credits" in [notice["code"] for notice in found.notices]


def test_credits_end_when_a_run_ends_them():
    device = BURSTY | {"burst_duration": "40s", "burst_balance": 0.4}
    scenario = lookups(device, duration="300s", **triangle(300, 60))
    ends = [
        answer(scenario.replace({"start.cache": "steady"})).devices.loc["data", "burst_ends_s"]
        for answer in (pg.estimate, pg.simulate)
    ]
    assert 60 < ends[1] < 300
    assert ends[0] == pytest.approx(ends[1], rel=0.1)


def test_a_backlog_is_served_later_and_nothing_is_lost():
    scenario = lookups({"iops": 500}, duration="2d", **triangle(400, DAY))
    found = pg.estimate(scenario)
    most = found.estimate["max_tps"]
    assert 200 < most < 400
    above = (400 - most) ** 2 / 400 * DAY / 2
    assert found.timeline["backlog_transactions"].max() == pytest.approx(above, rel=0.02)
    left = found.timeline["backlog_transactions"].iloc[-1]
    assert found.timeline["tps"].mean() + left / (2 * DAY) == pytest.approx(200, rel=0.01)
    assert found.estimate["outlook"]["worst_s"] == pytest.approx(DAY / 2, rel=0.01)


def test_growing_traffic_uses_up_the_headroom():
    scenario = lookups({"iops": 500}, rate=100)
    headroom = pg.estimate(scenario).estimate["headroom"]
    found = pg.estimate(scenario, traffic_growth=0.1, months=24)
    months = math.log1p(headroom) / math.log(1.1)
    assert milestones(found)["arrival_backlog"]["time_s"] / MONTH == pytest.approx(months, rel=0.01)


def test_growing_data_lowers_the_most_tps_and_fills_the_disk():
    small = {"dataset.pgbench_scale": 100, "storage.data.size": "7GiB"}
    scenario = lookups({"iops": 500}, rate=10).replace(small)
    found = pg.estimate(scenario, growth=0.2, traffic_growth=0)
    data = pg.estimate(scenario).caches["dataset_bytes"]
    months = math.log(6 * 2**30 / data) / math.log(1.2)  # max_wal_size has 1 GiB of it.
    assert milestones(found)["disk_full"]["time_s"] / MONTH == pytest.approx(months, rel=0.02)
    assert found.timeline.index[-1] == pytest.approx(months * MONTH, rel=0.02)
    assert found.timeline["max_tps"].iloc[-1] < 0.6 * found.timeline["max_tps"].iloc[0]


def test_inserts_take_the_space_that_they_take_in_a_run():
    scenario = writes({"kind": "insert"}, rows=100_000)
    used = pg.estimate(scenario).timeline["data_volume_bytes"]
    per_second = (used.iloc[-1] - used.iloc[0]) / (used.index[-1] - used.index[0])
    run = pg.simulate(scenario.replace({"workload.duration": "30s"}))
    table = run.tables.loc["t"]
    per_row = (table["heap_bytes"] + table["index_bytes"]) / table["rows"]
    assert per_second == pytest.approx(1000 * per_row, rel=0.05)


MOVES = {"kind": "update", "changes_index": "key"}


def test_dead_rows_go_round_at_autovacuums_threshold():
    found = pg.estimate(writes(MOVES))
    assert milestones(found) == {}
    assert found.timeline["dead_rows"].max() == pytest.approx(0.2 * 10_000_000, rel=0.15)


@pytest.mark.parametrize(
    ("key", "value"), [("postgres.autovacuum", "off"), ("postgres.autovacuum_vacuum_cost_limit", 1)]
)
def test_dead_rows_pile_up_where_autovacuum_cannot_work(key, value):
    found = pg.estimate(writes(MOVES, **{key: value}))
    assert milestones(found)["vacuum_behind"]["key"] == key
    assert found.timeline["dead_rows"].max() > 10_000_000


def test_an_old_snapshot_keeps_every_version():
    found = pg.estimate(writes({"kind": "update"}, **{"workload.old_snapshot": "1d"}))
    dead = found.timeline["dead_rows"]
    assert dead.max() == pytest.approx(1000 * DAY, rel=0.02)
    assert dead.iloc[-1] < 3_000_000


def test_a_slow_consumer_fills_the_wal_volume():
    slot = {"decode.enabled": True, "postgres.wal_level": "logical", "storage.wal.size": "20GiB"}
    scenario = writes({"kind": "insert"}, **slot)
    assert milestones(pg.estimate(scenario)) == {}
    found = pg.estimate(scenario.replace({"decode.consumer_rows_per_second": 250}))
    full = milestones(found)["disk_full"]
    assert full["key"] == "storage.wal.size"
    retained = 0.75 * found.timeline["wal_bytes_per_s"].mean()
    assert full["time_s"] == pytest.approx(20 * 2**30 / retained, rel=0.02)
    assert milestones(found)["slot_lag"]["time_s"] < full["time_s"]


def test_the_worst_moment_is_confirmed_by_a_run():
    found = pg.estimate(lookups(BURSTY, rate=200, duration="2d"), confirm=True)
    run = found.estimate["outlook"]["confirmed"]
    assert run["tps"] == pytest.approx(found.tps, rel=0.1)
    assert run["limit"] == "data IOPS"


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"confirm": True}, "confirm"), ({"growth": 4}, "growth"), ({"months": 601}, "months")],
)
def test_bad_questions_are_refused(options, cause):
    with pytest.raises(pg.InputError, match=cause):
        pg.estimate(lookups(), **options)


def test_it_is_told_drawn_and_kept(tmp_path):
    found = pg.estimate(lookups(BURSTY, rate=200, duration="2d"))
    assert "burst credits run out" in str(found)
    titles = [ax.get_title("left") for ax in found.plot().axes]
    assert "Burst credits left (%)" in titles
    found.save(tmp_path / "outlook.h5")
    assert pg.Result.load(tmp_path / "outlook.h5").estimate == found.estimate
