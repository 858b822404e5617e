from pathlib import Path

import pytest

import pgwhatif as pg

SAMPLES = Path(__file__).resolve().parents[1] / "data/import"


def test_imported_files_go_through_calibrate_and_back_to_files(tmp_path):
    files = [SAMPLES / name for name in ("before.json", "after.json", "fio.json")]
    found = pg.import_files(files, {"host.memory": "2GiB", "workload.duration": "1s"})
    assert found.scenario["host.memory"] == "2GiB"
    assert found.scenario["dataset.tables[0].name"] == "orders"
    assert "cores are a guess" in repr(found)
    residuals = pg.calibrate(found.scenario, found.observations, [], progress=False).residuals
    assert len(residuals) == len(found.observations[0]["observed"])

    found.save(tmp_path / "today.toml", tmp_path / "seen.toml")
    other = pg.import_files(SAMPLES / "fio.json", base=tmp_path / "today.toml")
    assert other.scenario["workload.clients"] == 4
    assert other.observations == []


def test_bad_input_and_the_measuring_scripts():
    with pytest.raises(pg.InputError, match=r"README\.md: is not a snapshot"):
        pg.import_files(SAMPLES / "README.md")
    assert "BEGIN READ ONLY" in pg.snapshot_sql()
    assert "size=64m" in pg.fio_job(size="64MiB")
