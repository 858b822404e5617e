import json

import pytest


def pgbench(clients=8, processed="60000", kind="<builtin: TPC-B (sort of)>", more=""):
    return f"""\
pgbench (17.2, server 16.4)
progress: 30.0 s, 900.0 tps, lat 8.8 ms stddev 1.0, 0 failed
progress: 60.0 s, 1100.0 tps, lat 7.2 ms stddev 1.0, 0 failed
transaction type: {kind}
scaling factor: 20
query mode: prepared
number of clients: {clients}
duration: 60 s
number of transactions actually processed: {processed}
latency average = 8.000 ms
tps = 1000.000000 (without initial connection time)
{more}"""


def test_a_pgbench_run_gives_its_workload_and_figures(imported):
    found = imported({"run": pgbench()})
    assert found.scenario["postgres"]["version"] == 16
    assert found.scenario["dataset"] == {"pgbench_scale": 20}
    wanted = {"clients": 8, "protocol": "prepared", "duration": "60s", "script": "tpcb-like"}
    assert found.scenario["workload"] == {**wanted, "rate": 0}
    assert found.observed == {"tps": 1000, "latency_ms.mean": 8}
    assert found.runs[0]["observed"]["tps"]["uncertainty"] == 100


def test_prefixes_and_decimal_commas_change_nothing(imported):
    lines = pgbench().replace(".0", ",0").splitlines()
    pasted = "$ pgbench -c 65\n" + "".join(f"2026-01-02 10:00:01 [job 7] {x}\n" for x in lines)
    assert imported({"run": pasted}).runs == imported({"run": pgbench()}).runs


def test_old_pgbench_has_two_tps_lines(imported):
    old = (
        "transaction type: <builtin: select only>\nscaling factor: 5\nnumber of clients: 2\n"
        "number of transactions actually processed: 200/200\nlatency average: 1.5 ms\n"
        "rate limit schedule lag: avg 0.1 (max 2.0) ms\n"
        "tps = 90.0 (including connections establishing)\n"
        "tps = 100.0 (excluding connections establishing)\n"
    )
    found = imported({"run": old})
    assert found.observed == {"tps": 100, "latency_ms.mean": 1.5}
    assert found.scenario["workload"]["rate"] == 100


def test_the_blocks_of_several_scripts_give_weights_but_no_figures(imported, tmp_path):
    (tmp_path / "own.sql").write_text("SELECT 1;\n")
    blocks = "".join(
        f"SQL script 1: {name}\n - weight: {weight} (targets 1% of total)\n"
        " - 5 transactions (1% of total, tps = 3.0)\n - latency average = 99 ms\n"
        for name, weight in [("<builtin: select only>", 9), ("own.sql", 1)]
    )
    found = imported({"run": pgbench(kind="multiple scripts", more=blocks)})
    assert found.scenario["workload"]["script"] == f"select-only@9, {tmp_path}/own.sql@1"
    assert found.observed == {"tps": 1000, "latency_ms.mean": 8}


@pytest.mark.parametrize(
    "bad",
    [
        pgbench(more="pgbench: error: Run was aborted; the above results are incomplete.\n"),
        "pgbench: error: client 3 aborted in command 4\n" + pgbench(),
        pgbench(processed="9000"),
        pgbench(processed="60000/80000"),
        pgbench().replace("tps = 1000.000000", "(NaN%)"),
        pgbench().replace("without initial connection time", "including reconnection times"),
    ],
)
def test_of_several_runs_a_bad_one_is_flagged_and_left_out(imported, bad):
    found = imported({"runs": pgbench() + bad + pgbench(clients=32)})
    assert "runs: run 2 " in found.messages
    assert [run.get("set") for run in found.runs] == [None, {"workload.clients": "32"}]
    assert "nothing could be used" in imported({"run": bad}, status=2).messages


def log(client, step=1, start=1_700_000_000):
    return "".join(
        f"{client} {n} {1000 * n} 0 {start + n // 100} {n % 100 * 10_000} 7\n"
        for n in range(1, 1001, step)
    )


def test_logs_give_percentiles(imported):
    found = imported({"log.1": log(0), "log.2": log(1) + "1 1001 skipped 0 1700000010 0 7\n"})
    assert found.observed["tps"] == pytest.approx(200, rel=0.01)
    assert [found.observed[f"latency_ms.p{p}"] for p in (50, 95, 99)] == [500, 950, 990]
    assert "1 skipped" in found.messages
    assert "tps" not in imported({"log": log(0, step=10)}).observed
    later = {"log.1": log(0), "log.2": log(0, start=1_700_000_600)}
    assert "another run" in imported(later, status=2).messages


def test_a_log_of_intervals_has_no_percentiles(imported):
    text = "".join(f"{1_700_000_000 + 2 * n} 600 1200000 9 1 5 0 0 0\n" for n in range(5))
    assert imported({"log": text}).observed == {"tps": 300, "latency_ms.mean": 2}


def iostat(table, reads=(9999, 0, 1000, 1000, 1000)):
    cpu = "avg-cpu:  %user   %nice %system %iowait  %steal   %idle\n 20,0 0,0 5,0 30,0 0,0 45,0\n\n"
    reports = "".join(cpu + table.format(r=r, w=r / 2, kb=8 * r, sec=16 * r) + "\n" for r in reads)
    return "Linux 6.1.0 (db) \t02/01/26 \t_x86_64_\t(8 CPU)\n\n" + reports


IOSTAT = {
    "new": iostat(
        "Device r/s rkB/s rrqm/s r_await w/s wkB/s f/s\n"
        "dm-0 77 {kb} 0 9 77 0 0\nsda {r} {kb} 993 0.7 {w} 0 0\n"
    ),
    "old": iostat("Device: rrqm/s r/s w/s rsec/s wsec/s await\nsda\n   993 {r} {w} {sec} 0 3\n"),
    "pretty": iostat(
        "r/s rkB/s rrqm/s r_await Device\n{r} {kb}k 0 0,7 sda\n\nw/s wkB/s Device\n{w} 0,0k sda\n"
    ),
}


@pytest.mark.parametrize("layout", IOSTAT)
def test_iostat_is_read_by_column_name_without_boot_and_idle_reports(imported, layout):
    found = imported({"iostat": IOSTAT[layout]})
    assert found.observed["devices.data.reads.iops"] == 1000
    assert found.observed["devices.data.writes.iops"] == 500
    assert found.observed["devices.data.reads.bytes_per_s"] == 8_192_000
    assert found.observed.get("devices.data.reads.latency_ms") == (None if layout == "old" else 0.7)
    assert found.observed["cpu_busy_cores"] == 2
    assert found.scenario["host"]["vcpus"] == 8
    assert "since boot" in found.messages


def test_iostat_as_json_and_with_one_report(imported):
    reports = [{"disk": [{"disk_device": "sda", "r/s": r, "rrqm/s": 0}]} for r in (9999, 40)]
    text = json.dumps({"sysstat": {"hosts": [{"statistics": reports}]}})
    assert imported({"iostat": text}).observed["devices.data.reads.iops"] == 40
    assert "has no device" in imported({"iostat": text}, "--device", "sdb", status=2).messages
    only = iostat("Device r/s rrqm/s\nsda {r} 0\n", reads=[5])
    assert "only report averages since boot" in imported({"iostat": only}, status=2).messages


def test_checkpoints_give_buffers_and_sync_time_but_not_their_pacing(imported):
    text = "".join(
        f"LOG:  checkpoint starting: {cause}\nLOG:  checkpoint complete: wrote {buffers} buffers "
        "(9.0%), wrote 3 SLRU buffers; write=270.0 s, sync=0.5 s, total=271.0 s; sync files=4\n"
        for cause, buffers in [("time", 1000), ("wal", 3000), ("shutdown immediate", 9)]
    )
    found = imported({"log": text})
    assert found.observed == {"checkpoints.buffers": 2000, "checkpoints.sync_s": 0.5}
