import lzma
from pathlib import Path

import pytest

import pgwhatif as pg

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    stored = ROOT / "experiments/rig/measurements/apps/telemetry/busy-capture.jsonl.xz"
    file = tmp_path_factory.mktemp("capture") / "telemetry.capture"
    file.write_bytes(lzma.decompress(stored.read_bytes()))
    return pg.import_files(file, {"host.memory": "1GiB"})


def test_residuals_have_the_misses_of_each_relation(imported):
    row = imported.residuals.loc["per_transaction.buffer_reads_of.readings.heap"]
    assert row["simulated"] == pytest.approx(row["observed"], rel=0.1)
    assert imported.report in repr(imported)


def test_reads_fall_with_ram_and_their_range_opens_past_the_capture(imported):
    rows = imported.reads_by_memory
    assert rows["device_reads"].is_monotonic_decreasing
    assert (rows["low"] <= rows["device_reads"]).all()
    assert (rows["device_reads"] <= rows["high"]).all()
    today, twice = rows.loc[2**30], rows.loc[2**31]
    assert today["capture_s"] == 0
    assert twice["capture_s"] > 60
    assert twice["high"] / twice["low"] > 2.2, "the margin alone gives 2"


def test_the_plot_needs_a_capture(imported):
    (line,) = imported.plot_reads_by_memory().lines
    assert list(line.get_ydata()) == list(imported.reads_by_memory["device_reads"])
    snapshots = [ROOT / f"tests/data/import/{name}.json" for name in ("before", "after")]
    with pytest.raises(pg.InputError, match="only a capture"):
        pg.import_files(snapshots).plot_reads_by_memory()
