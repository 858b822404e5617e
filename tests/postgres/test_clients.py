"""Clients that contend for a row, favour some pages, or come in several pools."""

from collections import Counter

import pytest

from side_by_side import Work, clients_of, sizes_of
from tables import items

pytestmark = pytest.mark.slow

INCREMENT = "update items set k = k + 1 where id = 1;"


def test_updates_of_a_contended_row_stay_hot(load):
    increment = Work(INCREMENT, [{"kind": "update"}])
    real, simulated = load(items(rows=1)).run(increment, 4000, clients=16)
    assert simulated.hot_shares["items"] == pytest.approx(real.hot_shares["items"], rel=0.1)


def test_waiters_for_a_row_all_get_turns(load, tmp_path):
    hold = Work(
        f"begin;\n{INCREMENT}\n\\sleep 1 ms\ncommit;",
        [{"kind": "update"}, {"kind": "sleep", "time": "1ms"}],
    )
    both = load(items(rows=1))
    both.real.finish(both.real.start(hold.script, "-c8", "-T4", "-l"))
    [log] = tmp_path.glob("pgbench_log.*")
    turns = Counter(line.split()[0] for line in log.read_text().splitlines())
    real_share = sum(turns[client] for client in "0123") / sum(turns.values())
    others = clients_of(hold, name="others", clients=4)
    result = both.simulated.result(hold, clients=4, duration="4s", pools=[others])
    own, other = result["transactions"], result["pools"][0]["transactions"]
    assert own / (own + other) == pytest.approx(real_share, rel=0.2)


def test_heat_keeps_popular_pages_in_shared_buffers(load):
    heat = [{"pages": 0.1, "reads": 0.8, "start": 0}, {"pages": 0.9, "reads": 0.2, "start": 0.1}]
    both = load(items(rows=200_000, heat=heat), shared_buffers="8MB")
    read = Work(
        r"""\set hot random(1, 10) <= 8
        \set id case when :hot then random(1, 20000) else random(20001, 200000) end
        select pad from items where id = :id;""",
        [{"kind": "lookup"}],
    )
    both.prepare(read, 10_000)
    real, simulated = both.run(read, 10_000)
    assert simulated.buffer_reads == pytest.approx(real.buffer_reads, rel=0.1)


def test_pools_run_their_own_mixes_at_their_own_rates(load):
    def inserts(table, rows):
        statement = f"insert into {table} (k) select generate_series(1, {rows});"
        return Work(statement, [{"kind": "insert", "table": table, "rows": rows}])

    orders, events = inserts("orders", 1), inserts("events", 20)
    both = load(items("orders", rows=100), items("events", rows=100))
    both.real.reset()
    # One client a table: when several meet at its end, by chance, PostgreSQL adds spare pages.
    both.real.finish(
        both.real.start(orders.script, "-R1000", "-t3000"),
        both.real.start(events.script, "-R300", "-t900"),
    )
    real = both.real.counters()
    batch = clients_of(events, name="batch", clients=2, rate=300)
    result = both.simulated.result(orders, clients=4, rate=1000, duration="3s", pools=[batch])
    assert result["transactions"] == pytest.approx(3000, rel=0.1)
    assert result["pools"][0]["transactions"] == pytest.approx(900, rel=0.1)
    assert result["wal"]["bytes"] == pytest.approx(real.wal_bytes, rel=0.15)
    for name in ("orders", "events"):
        assert sizes_of(result)[name] == pytest.approx(real.sizes[name], rel=0.15), name
