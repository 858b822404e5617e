import errno
import random
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

import pgwhatif as pg


@pytest.fixture
def file(result, tmp_path):
    result.save(tmp_path / "result.h5")
    return tmp_path / "result.h5"


def test_a_file_gives_the_result_back_and_can_be_run_again(result, vacuum_result, file):
    for each in (result, vacuum_result):
        each.save(file)
        loaded = pg.Result.load(file)
        assert loaded == each == pg.simulate(loaded.scenario)


def test_the_command_writes_and_reads_the_same_files(pgwhatif, result, file, tmp_path):
    assert pgwhatif("show", file).stdout == str(result)
    (tmp_path / "small.toml").write_text(result.scenario.to_toml())
    pgwhatif("run", tmp_path / "small.toml", "--output", tmp_path / "command.h5")
    assert (tmp_path / "command.h5").read_bytes() == file.read_bytes()


def test_h5py_finds_the_documented_layout(result, file):
    with h5py.File(file) as root:
        assert dict(root.attrs) == {
            "pgwhatif_format_version": 1,
            "pgwhatif_version": pg.__version__,
        }
        assert set(root) == {"scenario", "summary", "histograms", "timeline"}
        assert root["scenario/toml"].asstr()[()] == result.scenario.to_toml()
        assert root["scenario/seed"][()] == result.scenario["seed"]
        assert root["summary/latency_ms/p99.9"][()] == result.latency_ms["p99.9"]
        assert root["summary/checkpoints/0/finished"].dtype == bool
        assert root["histograms/latency/count"][:].sum() == result.transactions
        np.testing.assert_array_equal(root["timeline/tps"], result.timeline["tps"])
        for path, unit in {
            "summary/tps": "1/s",
            "summary/latency_ms/p99.9": "ms",
            "summary/devices/0/reads/bytes_per_s": "B/s",
            "summary/wal/bytes": "B",
            "summary/caches/page_cache_hit_ratio": "1",
            "timeline/time_s": "s",
        }.items():
            assert root[path].attrs["unit"] == unit


def test_a_stored_file_of_version_1_opens_and_can_be_run_again(pgwhatif, pytestconfig):
    stored = pytestconfig.rootpath / "tests/data/result-v1.h5"  # Never regenerate it.
    loaded = pg.Result.load(stored)
    with h5py.File(stored) as root:
        assert root.attrs["pgwhatif_format_version"] == 1
        assert loaded.tps == root["summary/tps"][()] > 0
        assert loaded.latency_ms["p99.9"] == root["summary/latency_ms/p99.9"][()]
        assert loaded.devices.loc["data", "reads.iops"] == root["summary/devices/0/reads/iops"][()]
        assert loaded.checkpoints["cause"][0] == root["summary/checkpoints/0/cause"].asstr()[()]
        np.testing.assert_array_equal(loaded.timeline["tps"], root["timeline/tps"])
    assert loaded.latency_histogram["count"].sum() == loaded.transactions
    assert pgwhatif("show", stored).stdout == str(loaded)
    assert pg.simulate(loaded.scenario).elapsed_s == loaded.elapsed_s


def test_h5dump_reads_it(result, file):
    dump = subprocess.check_output(["h5dump", file], text=True)
    assert f"(0): {result.transactions}\n" in dump.partition('DATASET "transactions"')[2]


@pytest.mark.parametrize("modules", ["h5py, pgwhatif", "pgwhatif, h5py"])
def test_h5py_imports_in_either_order(result, file, modules):
    program = f"""
import sys, {modules}
with h5py.File(sys.argv[1]) as root:
    print(root["summary/tps"][()], pgwhatif.Result.load(sys.argv[1]).tps)
"""
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", program, file])
    assert [float(word) for word in printed.split()] == [result.tps] * 2


def test_threads_can_save_and_load_at_once(result, tmp_path):
    def round_trip(number):
        result.save(tmp_path / f"{number % 2}.h5")
        return pg.Result.load(tmp_path / f"{number % 2}.h5")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, range(8))) == [result] * 8


def test_a_failed_write_leaves_the_old_file(vacuum_result, result, file):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(OSError, match=file.name) as raised:
            vacuum_result.save(file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert list(file.parent.iterdir()) == [file]
    assert pg.Result.load(file) == result


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(result, file):
    program = """
import resource, signal, sys, pgwhatif
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
pgwhatif.Result.load(sys.argv[1]).save(sys.argv[1])
"""
    assert subprocess.call([sys.executable, "-c", program, file]) == -signal.SIGXFSZ
    assert pg.Result.load(file) == result


def test_members_that_others_add_or_that_are_missing_do_no_harm(result, file):
    with h5py.File(file, "r+") as root:
        root["summary/notes"] = "ours"
        root["summary/matrix"] = np.eye(2)
        root["timeline/elsewhere"] = h5py.ExternalLink("other.h5", "/tps")
        del root["summary/cpu_busy_cores"]
    assert pg.Result.load(file).to_dict() == result.to_dict() | {"cpu_busy_cores": 0}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda root: root.attrs.modify("pgwhatif_format_version", 2), "version 2 is newer"),
        (lambda root: root.attrs.clear(), "another program"),
        (lambda root: root.pop("summary"), "no group /summary"),
        (lambda root: root.move("summary/tps", "summary/vacuum"), "vacuum: expected"),
        (lambda root: root["summary"].update(loop=root["summary"]), "nested"),
        (lambda root: root.create_dataset("vast", (2**40,), "f8", chunks=True), "1 GiB"),
    ],
)
def test_a_file_that_is_not_ours_is_refused(file, change, cause):
    with h5py.File(file, "r+") as root:
        change(root)
    with pytest.raises(pg.InputError, match=f"{file.name}: .*{cause}"):
        pg.Result.load(file)


def test_other_files_are_refused_quietly(file, capfd):
    whole = file.read_bytes()
    for content, cause in [
        (b"", "not an HDF5 file"),
        (b"seed = 1\n", "not an HDF5 file"),
        (whole[:20], "truncated"),
        (whole[:-1], "truncated"),
    ]:
        file.write_bytes(content)
        with pytest.raises(pg.InputError, match=f"{file.name}: .*{cause}"):
            pg.Result.load(file)
    with pytest.raises(pg.InputError, match="not a regular file"):
        pg.Result.load(file.parent)
    assert not capfd.readouterr().err


def test_a_damaged_byte_never_changes_a_result_unnoticed(result, file):
    whole = file.read_bytes()
    refused = 0
    for place in random.Random(1).sample(range(len(whole)), 40):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert pg.Result.load(file) == result
        except pg.InputError:
            refused += 1
    assert refused > 20
