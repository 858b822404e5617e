"""Buffers that joins and each kind of scan touch."""

import pytest

from side_by_side import Table, Work
from tables import ROWS, SHUFFLED, items, key_of

pytestmark = pytest.mark.slow

BY_K = {"kind": "range_scan", "index": "items_k"}


def test_nested_loop_looks_up_each_outer_row(load):
    orders = items("orders", k=SHUFFLED)
    both = load(orders, items("customers"), without=["hashjoin", "mergejoin", "memoize"])
    join = Work(
        rf"""\set id random(1, {ROWS - 20})
        select c.pad from orders o join customers c on c.id = o.k
        where o.id >= :id and o.id < :id + 20;""",
        [
            {"kind": "range_scan", "table": "orders", "rows": 20},
            {"kind": "lookup", "table": "customers", "step": "each_row"},
        ],
    )
    real, simulated = both.run(join, 300)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.1)


@pytest.mark.parametrize("updates", [0, 500])
def test_index_only_scan_visits_only_changed_pages(load, updates):
    index = {"rows_per_value": 50, "deduplicated": True}
    table = items(k="id % 1000", index=index, fillfactor=90)
    both = load(table, without=["bitmapscan", "seqscan"])
    if updates:
        update = Work(
            rf"""\set id random(1, {ROWS})
            update items set pad = repeat('y', 91) where id = :id;""",
            [{"kind": "update", "changed_bytes": "91B"}],
        )
        both.prepare(update, updates)
    count = Work(
        r"""\set k random(0, 999)
        select count(*) from items where k = :k;""",
        [BY_K | {"rows": 50, "fetch": "index_only"}],
    )
    real, simulated = both.run(count, 500)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.15)


@pytest.mark.parametrize(("fetch", "other"), [("bitmap", "indexscan"), ("index", "bitmapscan")])
def test_only_a_bitmap_scan_visits_each_page_once(load, fetch, other):
    both = load(items(k=SHUFFLED, index={}), without=[other, "seqscan"])
    scan = Work(
        rf"""\set k random(1, {ROWS - 2000})
        select max(pad) from items where k >= :k and k < :k + 2000;""",
        [BY_K | {"rows": 2000, "fetch": fetch}],
    )
    real, simulated = both.run(scan, 30)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.1)


def test_limit_ends_a_sequential_scan(load):
    first = Work("select id from items limit 2000;", [{"kind": "sequential_scan", "rows": 2000}])
    real, simulated = load(items()).run(first, 20)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.1)


@pytest.mark.parametrize("in_place", [0.5, 0.9])
def test_correlation_sets_the_pages_of_a_range(load, in_place):
    # The correlation of such a column is the share of its values that are in place.
    k = f"case when random() < {in_place} then id else 1 + random() * {ROWS - 1} end"
    both = load(items(k=k, index={"correlation": in_place}), without=["indexscan", "seqscan"])
    query = "select correlation from pg_stats where tablename = 'items' and attname = 'k'"
    assert float(both.real.sql(query)) == pytest.approx(in_place, abs=0.03)
    scan = Work(
        rf"""\set k random(1, {ROWS - 200})
        select max(pad) from items where k >= :k and k < :k + 200;""",
        [BY_K | {"rows": 200, "fetch": "bitmap"}],
    )
    real, simulated = both.run(scan, 200)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.2)


PARTITIONED = Table(
    r"""create table items (id int, k int, pad text) partition by range (id);
    select format('create table items_%s partition of items for values from (%s) to (%s)',
        n, n * 5000, n * 5000 + 5000) from generate_series(0, 19) n \gexec
    insert into items select id, id % 1000, repeat('x', 91) from generate_series(0, 99999) id;
    alter table items add primary key (id);
    create index items_k on items (k)""",
    {
        "name": "items",
        "rows": 100_000,
        "row_width": "100B",
        "partitions": 20,
        "indexes": [
            key_of("items"),
            {"name": "items_k", "key_width": "4B", "order": "random"}
            | {"rows_per_value": 5, "deduplicated": True},
        ],
    },
)
TWO_PARTITIONS = "id >= :part * 5000 and id < :part * 5000 + 10000"


@pytest.mark.parametrize(
    ("condition", "operation"),
    [
        ("k = :k", BY_K | {"rows": 5, "partitions": 20}),
        (f"k = :k and {TWO_PARTITIONS}", BY_K | {"rows": 5, "partitions": 2}),
        (TWO_PARTITIONS, {"kind": "sequential_scan", "partitions": 2}),
    ],
    ids=["unpruned", "pruned", "pruned-sequential"],
)
def test_scan_visits_the_partitions_that_pruning_leaves(load, condition, operation):
    sequential = operation["kind"] == "sequential_scan"
    both = load(PARTITIONED, without=["bitmapscan", "indexscan" if sequential else "seqscan"])
    # Or a generic plan, which cannot see how wide the range of ids is, would use their index.
    both.real.sql("alter table items drop constraint items_pkey")
    scan = Work(
        rf"""\set k random(0, 999)
        \set part random(0, 18)
        select max(pad) from items where {condition};""",
        [operation],
    )
    real, simulated = both.run(scan, 100)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.1)
    assert simulated.sizes["items_k"] == pytest.approx(real.sizes["items_k"], rel=0.15)
