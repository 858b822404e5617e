"""Values stored out of line, and rows of mixed widths."""

import math

import pytest

from side_by_side import Table, Work
from tables import key_of

pytestmark = pytest.mark.slow

ROWS = 10_000


def documents(every, width):
    """One row in `every` has a long body. The others' take the 18 bytes of a pointer to one."""
    return Table(
        f"""create table documents (id serial primary key, body text);
        alter table documents alter body set storage external;
        insert into documents (body)
        select repeat('x', case when n % {every} = 0 then {width} else 17 end)
        from generate_series(1, {ROWS}) n""",
        {
            "name": "documents",
            "rows": ROWS,
            "row_width": "22B",
            "toast": {"share": 1 / every, "width": f"{width}B"},
            "indexes": [key_of("documents")],
        },
    )


@pytest.mark.parametrize(("every", "width"), [(2, 3500), (10, 30_000)])
def test_toast_sizes_and_reads(load, every, width):
    read = Work(
        rf"""\set id random(1, {ROWS})
        select md5(body) from documents where id = :id;""",
        [{"kind": "lookup", "toast": True}],
    )
    real, simulated = load(documents(every, width)).run(read, 2000)
    for name in ("documents", "documents toast", "documents toast index"):
        assert simulated.sizes[name] == pytest.approx(real.sizes[name], rel=0.1), name
    assert simulated.buffers == pytest.approx(real.buffers, rel=0.1)


@pytest.mark.parametrize(
    "write",
    [
        Work("insert into documents (body) values (repeat('y', 3500));", [{"kind": "insert"}]),
        Work(
            rf"""\set id random(1, {ROWS})
            update documents set body = repeat('y', 3500) where id = :id;""",
            [{"kind": "update", "toast": True}],
        ),
    ],
    ids=["insert", "update"],
)
def test_toast_is_logged(load, write):
    real, simulated = load(documents(1, 3500), full_page_writes="off").run(write, 1000)
    assert simulated.wal_bytes == pytest.approx(real.wal_bytes, rel=0.1)


def test_mixed_widths_fill_pages_that_their_mean_would_not(load):
    least, most = 1000, 4500  # Two rows of the mean width leave a third of a page empty.
    table = Table(
        f"""create table notes (id int primary key, body text);
        alter table notes alter body set storage plain;
        insert into notes select id, repeat('x', {least} + (random() * {most - least})::int)
        from generate_series(1, {ROWS}) id""",
        {
            "name": "notes",
            "rows": ROWS,
            "row_width": f"{8 + (least + most) // 2}B",
            "row_width_deviation": f"{round((most - least) / math.sqrt(12))}B",
            "indexes": [key_of("notes")],
        },
    )
    real, simulated = load(table).sizes()
    assert simulated["notes"] == pytest.approx(real["notes"], rel=0.1)
