"""The WAL that each kind of write leaves. Every run starts just after a checkpoint."""

import pytest

from side_by_side import Table, Work
from tables import ROWS, items, key_of

pytestmark = pytest.mark.slow

ANY_ID = f"\\set id random(1, {ROWS})\n"


def test_unlogged_table_logs_only_commits(load):
    table = items(sql="alter table items set unlogged", unlogged=True)
    update = Work(ANY_ID + "update items set k = k + 1 where id = :id;", [{"kind": "update"}])
    real, simulated = load(table).run(update, 3000)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.2)


@pytest.mark.parametrize("images", ["on", "off"])
def test_foreign_key_check_locks_the_parent_row(load, images):
    children = items(
        "children",
        k="id",
        sql="alter table children add foreign key (k) references parents",
        foreign_keys=[{"table": "parents"}],
    )
    insert = Work(
        ANY_ID + "insert into children (k) values (:id);", [{"kind": "insert", "table": "children"}]
    )
    real, simulated = load(items("parents"), children, full_page_writes=images).run(insert, 500)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.1)
    assert simulated.images == pytest.approx(real.images, rel=0.1)


@pytest.mark.parametrize("images", ["on", "off"])
def test_select_for_update_logs_its_lock(load, images):
    lock = Work(
        ANY_ID + "select k from items where id = :id for update;",
        [{"kind": "lookup", "lock": "update"}],
    )
    real, simulated = load(items(), full_page_writes=images).run(lock, 500)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.1)
    assert simulated.images == pytest.approx(real.images, rel=0.1)


@pytest.mark.parametrize("changed", [32, 320, 896])
def test_update_logs_the_bytes_that_changed(load, changed):
    table = Table(
        """create table notes (id int primary key, body text) with (fillfactor = 50);
        insert into notes select id, repeat('x', 896) from generate_series(1, 5000) id""",
        {"name": "notes", "rows": 5000, "row_width": "904B", "fillfactor": 50}
        | {"indexes": [key_of("notes")]},
    )
    update = Work(
        rf"""\set id random(1, 5000)
        \set salt random(1, 1000000000)
        update notes set body = overlay(body placing repeat(md5(:salt), {changed // 32}) from 1)
        where id = :id;""",
        [{"kind": "update", "changed_bytes": f"{changed}B"}],
    )
    real, simulated = load(table, full_page_writes="off").run(update, 1000)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.1)


@pytest.mark.parametrize(
    ("kind", "statement"),
    [
        ("copy", "copy readings (id) from program 'seq 1000';"),
        ("insert", "insert into readings select generate_series(1, 1000);"),
    ],
    ids=["copy", "insert"],
)
def test_only_copy_logs_a_page_of_rows_at_once(load, kind, statement):
    table = Table(
        """create table readings (id int, value int default 0);
        insert into readings select generate_series(1, 1000)""",
        {"name": "readings", "rows": 1000, "row_width": "8B"},
    )
    real, simulated = load(table).run(Work(statement, [{"kind": kind, "rows": 1000}]), 100)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.1)
    assert simulated.sizes["readings"] == pytest.approx(real.sizes["readings"], rel=0.15)


def test_rolled_back_rows_are_logged_and_take_room(load):
    undone = Work(
        """begin;
        insert into items (k) select generate_series(1, 10);
        rollback;""",
        [{"kind": "begin"}, {"kind": "insert", "rows": 10}, {"kind": "rollback"}],
    )
    real, simulated = load(items(rows=1000)).run(undone, 1000)
    assert simulated.rollbacks == real.rollbacks == 1000
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.1)
    assert simulated.sizes["items"] == pytest.approx(real.sizes["items"], rel=0.1)
    assert simulated.sizes["items_pkey"] == pytest.approx(real.sizes["items_pkey"], rel=0.1)
