"""How tables and indexes grow, or do not, under updates and deletes."""

import pytest

from side_by_side import Work
from tables import items

pytestmark = pytest.mark.slow


def test_updated_index_bloats_more_than_an_unchanged_one(load):
    rows = 10_000
    update = Work(
        rf"""\set id random(1, {rows})
        \set k random(0, 1000000000)
        update items set k = :k where id = :id;""",
        [{"kind": "update", "changes_index": "items_k", "changed_bytes": "4B"}],
    )
    both = load(items(rows=rows, k="random() * 1e9", index={}))
    real, simulated = both.run(update, 3 * rows)
    assert real.sizes["items_k"] > 1.5 * real.sizes["items_pkey"]
    for name in ("items_k", "items_pkey", "items"):
        assert simulated.sizes[name] == pytest.approx(real.sizes[name], rel=0.2), name


def test_vacuumed_queue_reuses_its_pages_and_leaves(load):
    batch, between_vacuums, vacuums = 10, 400, 10
    turn = Work(
        f"""begin;
        insert into items (k) select generate_series(1, {batch});
        delete from items where id = any (array(select id from items order by id limit {batch}));
        commit;""",
        [
            {"kind": "insert", "rows": batch},
            {"kind": "delete", "rows": batch, "adjacent": True, "keys": {"distribution": "oldest"}},
        ],
    )
    both = load(items(rows=10_000), without=["seqscan", "bitmapscan"])
    # Autovacuum would make the real sizes depend on the machine's speed. The model has only
    # autovacuum, so there the same work arrives in each nap.
    for _ in range(vacuums):
        both.real.run(turn.script, between_vacuums)
        both.real.sql("vacuum items")
    both.simulated.scenario["postgres"] |= {
        "autovacuum": "on",
        "autovacuum_naptime": "10s",
        "autovacuum_vacuum_scale_factor": 0,
    }
    real = both.real.counters()
    simulated = both.simulated.run(turn, vacuums * between_vacuums, rate=between_vacuums / 10)
    for name in ("items", "items_pkey"):
        assert simulated.sizes[name] == pytest.approx(real.sizes[name], rel=0.2), name
