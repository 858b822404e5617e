from datetime import timedelta
from pathlib import Path

import pytest

import pgwhatif as pg


@pytest.fixture(scope="module")
def reads():
    path = Path(__file__).parents[1] / "data/scenarios/planning.toml"
    return pg.load(path).replace({"workload.mix": "select-only"})


def test_a_plan_is_ranked_runnable_and_drawn(reads):
    plan = pg.plan(reads, 1000, instances="tiny*", devices="volume", progress=False)
    assert plan.recommended["monthly_cost_usd"].is_monotonic_increasing
    assert pg.simulate(plan.scenarios[0], progress=False).tps > 1000
    drawn = sum(len(points.get_offsets()) for points in plan.plot().collections)
    assert drawn == len(plan.recommended) + len(plan.missed)


def test_threads_do_not_change_a_plan(reads):
    one, four = (
        repr(pg.plan(reads, 1000, instances="tiny*", devices="volume", threads=threads))
        for threads in (1, 4)
    )
    assert one == four


def test_no_rate_holds_a_p99_below_the_devices_latency(reads):
    found = pg.max_rate(reads, timedelta(microseconds=100), progress=False)
    assert found.rate == 0
    assert found.p99_ms > 0.5


def test_a_target_beyond_capacity_is_broken_now(reads):
    found = pg.forecast(reads, 1e5, growth=0.05, progress=False)
    assert (found.target_breaks_month, found.disk_full_month) == (0, None)


def test_advice_is_ranked(reads):
    advice = pg.advise(reads, progress=False)
    assert advice.changes["name"][0] == "twice the IOPS"
    assert advice.summary in " ".join(repr(advice).split())
