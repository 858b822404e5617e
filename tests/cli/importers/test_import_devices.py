import json

import pytest


def job(name, depth, iops, kib=8, directions=("read",), **options):
    """As fio 3 reports a job that kept `depth` requests in flight."""
    latency = {"mean": 1e9 * depth / iops}
    share = iops / len(directions)
    figures = {"iops": share, "bw": share * kib, "lat_ns": latency, "clat_ns": latency}
    return {
        "jobname": name,
        "groupid": name,
        "job options": {"direct": "1", **options},
        **dict.fromkeys(directions, figures),
    }


def report(*jobs):
    return json.dumps({"fio version": "fio-3.33", "jobs": jobs}, indent=1)


IDLE = job("read", 1, 2000), job("write", 1, 1000, directions=["write"])


def test_a_real_report_gives_the_known_device(imported, samples):
    text = "fio: a warning {first}\n" + (samples / "fio.json").read_text() + "\nRun status\n"
    device = imported({"fio": text}).scenario["storage"]["data"]
    assert device["iops"] == pytest.approx(3000, rel=0.01)
    assert device["throughput"] == "125MiB/s"
    assert device["read_latency"]["p50"] == "0.668ms"
    assert device["write_latency"]["p50"] == "0.995ms"


def test_version_2_counts_microseconds(imported):
    percentiles = {"0.00": 0, "10.000000": 400, "50.000000": 500, "99.000000": 900}
    read = {"iops": 1900, "bw": 15200, "runtime": 9000, "lat": {"mean": 520}}
    old = {"jobname": "r", "read": {**read, "clat": {"mean": 510, "percentile": percentiles}}}
    device = imported({"fio": report({**old, "write": {"iops": 0}})}).scenario["storage"]["data"]
    assert device == {"read_latency": {"p10": "0.4ms", "p50": "0.5ms", "p99": "0.9ms"}}


def test_separate_limits_and_jobs_that_ran_together(imported):
    half = job("reads", 32, 5000)
    jobs = [half, half, job("writes", 64, 4000, directions=["write"])]
    jobs.append(job("both", 64, 14000, directions=["read", "write"]))
    device = imported({"fio": report(*IDLE, *jobs)}).scenario["storage"]["data"]
    assert (device["iops"], device["read_iops"], device["write_iops"]) == (14000, 10000, 4000)


@pytest.mark.parametrize(
    "jobs",
    [[job("shallow", 8, 16000)], [job("deep", 64, 3200), job("large", 16, 100, kib=256)]],
    ids=["never queued", "held by throughput"],
)
def test_a_rate_that_is_no_iops_limit_is_not_taken_for_one(imported, jobs):
    found = imported({"fio": report(*IDLE, *jobs)})
    assert "iops" not in found.scenario["storage"]["data"]
    assert "no job reached a limit of IOPS" in found.messages


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (report(job("r", 1, 5000, direct="0")), "page cache"),
        (report(job("r", 1, 900_000)), "a cache answered"),
        (report({**job("r", 1, 5000), "error": 5}), "failed"),
        (report(*IDLE)[:-20], "cut short"),
        ("read: IOPS=5\n  clat (usec): min=1\n", "--output-format=json"),
    ],
)
def test_a_useless_run_is_refused(imported, text, cause):
    assert cause in imported({"fio": text}, status=2).messages


def test_of_repeated_reports_the_last_counts(imported):
    found = imported({"fio": report(job("read", 1, 1600)) + "\n" + report(*IDLE)})
    assert found.scenario["storage"]["data"]["read_latency"] == "0.5ms"
    assert "more than once" in found.messages


FSYNC = """\
Vergleich mit einem Schreibvorgang:
        open_datasync                       260,000 Op./s    3846 µs/Op.
        fdatasync                           250,000 Op./s    4000 µs/Op.
        fsync_writethrough                            entf.
Vergleich mit zwei Schreibvorgängen:
        fdatasync                           125,000 Op./s    8000 µs/Op.
"""


def test_pg_test_fsync_gives_the_flush_or_the_whole_write(imported, tmp_path):
    (tmp_path / "wal").write_text(FSYNC)
    storage = imported({"fio": report(*IDLE), "fsync": FSYNC}, "--wal", "wal").scenario["storage"]
    assert storage["data"]["flush_latency"] == "3ms"
    assert storage["wal"]["write_latency"] == "4ms"


def test_nothing_of_the_old_device_outlives_a_new_one(imported, pgwhatif, tmp_path):
    old = '[storage.data]\nprofile = "gp3"\nflush_latency = "7ms"\nnr_requests = 32\n'
    (tmp_path / "old.toml").write_text(old)
    found = imported({"fio": report(*IDLE)}, "--base", "old.toml")
    device = found.scenario["storage"]["data"]
    assert (device["profile"], device["iops"], device["read_latency"]) == ("", 0, "0.5ms")
    assert device["flush_latency"].startswith("0")
    assert "nr_requests" not in device
