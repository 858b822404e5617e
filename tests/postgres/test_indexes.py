"""The sizes of B-trees, GIN and BRIN, and what reading and adding to them costs."""

import pytest

from side_by_side import Table, Work
from tables import ROWS, SHUFFLED, items, key_of

pytestmark = pytest.mark.slow

INSERT = [{"kind": "insert"}]


def indexed(definition, index, **options):
    """`items` with a second index, `extra`."""
    indexes = [key_of("items"), {"name": "extra", "key_width": "4B", **index}]
    return items(sql=f"create index extra on items {definition}", indexes=indexes, **options)


def repeated(times):
    return {"order": "random", "rows_per_value": times, "deduplicated": True}


@pytest.mark.parametrize(
    "table",
    [
        indexed(
            "(k, (id::bigint))",
            {"key_width": "16B", "order": "random", "rows_per_value": 100},
            k="id % 500",
        ),
        indexed(f"(k) where id > {ROWS * 0.7}", {"order": "random", "row_share": 0.3}, k=SHUFFLED),
        indexed("(k)", repeated(4), k=f"id % {ROWS // 4}"),
        indexed("(k)", repeated(1000), k=f"id % {ROWS // 1000}"),
    ],
    ids=["composite", "partial", "short-posting-lists", "long-posting-lists"],
)
def test_btree_size(load, table):
    real, simulated = load(table).sizes()
    assert simulated["extra"] == pytest.approx(real["extra"], rel=0.1)


def by_tenant_and_time(tenants):
    rows = 100_000
    index = {"key_width": "8B", "order": "random", "rows_per_value": rows / tenants}
    return indexed("(k, id)", index, rows=rows, k=f"id % {tenants}")


def test_newest_rows_of_a_tenant_share_pages(load):
    newest = Work(
        r"""\set tenant random(0, 19)
        select pad from items where k = :tenant order by k desc, id desc limit 30;""",
        [{"kind": "range_scan", "index": "extra", "rows": 30}],
    )
    both = load(by_tenant_and_time(20))
    # With so few tenants, the planner would rather walk the primary key backwards.
    both.real.sql("alter table items drop constraint items_pkey")
    real, simulated = both.run(newest, 200)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.15)


def test_inserts_change_one_leaf_for_each_tenant(load):
    insert = Work(
        r"""\set tenant random(0, 59)
        insert into items (k) values (:tenant);""",
        INSERT,
    )
    real, simulated = load(by_tenant_and_time(60)).run(insert, 1000)
    assert simulated.images == pytest.approx(real.images, rel=0.2)


def brin(pages_per_range):
    definition = f"using brin (id) with (pages_per_range = {pages_per_range})"
    return indexed(definition, {"method": "brin", "pages_per_range": pages_per_range}, rows=200_000)


def test_brin_size(load):
    real, simulated = load(brin(1)).sizes()
    assert simulated["extra"] == pytest.approx(real["extra"], rel=0.2)


def test_brin_scan_reads_whole_ranges(load):
    both = load(brin(32), without=["seqscan"])
    both.real.sql("alter table items drop constraint items_pkey")
    scan = Work(
        r"""\set id random(1, 198000)
        select max(pad) from items where id >= :id and id < :id + 2000;""",
        [{"kind": "range_scan", "index": "extra", "rows": 2000}],
    )
    real, simulated = both.run(scan, 200)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.1)


def tagged(values):
    """Four tags in each row. An array of them takes 37 bytes."""
    tags = ", ".join([f"floor(random() * {values})::int"] * 4)
    index = {"name": "tags", "method": "gin", "key_width": "4B", "order": "random"}
    return Table(
        f"""create table posts (id serial primary key, tags int[]);
        insert into posts (tags) select array[{tags}] from generate_series(1, {ROWS});
        create index tags on posts using gin (tags)""",
        {
            "name": "posts",
            "rows": ROWS,
            "row_width": "41B",
            "indexes": [
                key_of("posts"),
                index | {"keys_per_row": 4, "rows_per_value": 4 * ROWS / values},
            ],
        },
    )


TAGS = 20_000
POST = Work(
    "".join(f"\\set {name} random(0, {TAGS - 1})\n" for name in "abcd")
    + "insert into posts (tags) values (array[:a, :b, :c, :d]::int[]);",
    INSERT,
)


@pytest.mark.parametrize("values", [TAGS, 500, 20], ids=["short-lists", "long-lists", "trees"])
def test_gin_size(load, values):
    real, simulated = load(tagged(values)).sizes()
    assert simulated["tags"] == pytest.approx(real["tags"], rel=0.2)


@pytest.mark.parametrize(
    ("inserts", "limit"),
    [(0, "4MB"), (5000, "4MB"), (5000, "256kB")],
    ids=["empty", "long", "merged"],
)
def test_gin_search_reads_the_pending_list(load, inserts, limit):
    both = load(tagged(TAGS), without=["seqscan"], gin_pending_list_limit=limit)
    if inserts:
        both.prepare(POST, inserts)
    search = Work(
        rf"""\set tag random(0, {TAGS - 1})
        select id from posts where tags @> array[:tag::int];""",
        [{"kind": "range_scan", "index": "tags", "mean_rows": 4 * ROWS / TAGS}],
    )
    real, simulated = both.run(search, 300)
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.15)


@pytest.mark.parametrize("limit", ["4MB", "64kB"], ids=["pending", "merging"])
def test_gin_inserts_pay_for_merges(load, limit):
    both = load(tagged(TAGS), gin_pending_list_limit=limit, full_page_writes="off")
    real, simulated = both.run(POST, 5000)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.15)
