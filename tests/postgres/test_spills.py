"""Bytes that sorts and hash joins write to temporary files."""

import pytest

from side_by_side import Work
from tables import ROWS, SHUFFLED, items

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("work_mem", "spills"),
    [("16MB", False), ("4MB", True), ("512kB", True)],
    ids=["in-memory", "one-merge", "several-merges"],
)
def test_sort_spills_past_work_mem(load, work_mem, spills):
    sort = Work(
        f"select * from items order by k offset {ROWS};",
        [
            {"kind": "sequential_scan"},
            {"kind": "sort", "step": "next", "rows": ROWS, "width": "100B"},
        ],
    )
    real, simulated = load(items(k=SHUFFLED), work_mem=work_mem).run(sort, 3)
    assert bool(real.temp_bytes) == spills
    assert simulated.temp_bytes == pytest.approx(real.temp_bytes, rel=0.15)


# At 4MB the table fits only thanks to hash_mem_multiplier.
@pytest.mark.parametrize(("work_mem", "spills"), [("4MB", False), ("2MB", True), ("256kB", True)])
def test_hash_join_spills_both_sides_of_later_batches(load, work_mem, spills):
    tables = items("small"), items("large", rows=2 * ROWS, k=f"1 + id % {ROWS}")
    both = load(*tables, without=["nestloop", "mergejoin"], work_mem=work_mem)
    # Each side carries its key and `pad`.
    sizes = {"rows": ROWS, "width": "96B", "probe_size": f"{2 * ROWS * 96}B"}
    join = Work(
        "select max(s.pad), max(l.pad) from large l join small s on s.id = l.k;",
        [
            {"kind": "sequential_scan", "table": "small"},
            {"kind": "hash", "step": "next", **sizes},
            {"kind": "sequential_scan", "step": "next", "table": "large"},
        ],
    )
    real, simulated = both.run(join, 3)
    assert bool(real.temp_bytes) == spills
    assert simulated.temp_bytes == pytest.approx(real.temp_bytes, rel=0.15)
