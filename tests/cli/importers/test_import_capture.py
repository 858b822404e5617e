import json
import lzma
from pathlib import Path

import pytest

HEADER = {"record": "header", "pgwhatif_capture": 1}
MEASURED = Path(__file__).resolve().parents[3] / "experiments/rig/measurements/apps"
SHORT = "--set=workload.duration=2s"


@pytest.fixture
def pair(samples):
    files = (samples / f"{name}.json" for name in ("before", "after"))
    return [{"record": "snapshot"} | json.loads(file.read_text()) for file in files]


def capture(*records, tail=""):
    return {"shop.capture": "".join(json.dumps(record) + "\n" for record in records) + tail}


def test_a_capture_gives_what_its_snapshots_do_and_the_host(imported, pair):
    host = {"record": "host", "memory_bytes": 2**33, "memory_limit_bytes": 2**31, "cores": 3}
    host["time"] = pair[0]["time"]
    notice = {"record": "notice", "code": "x", "text": "no pg_buffercache"}
    found = imported(capture(HEADER, pair[0], host, notice, pair[1], {"record": "end"}))
    plain = imported({"1": json.dumps(pair[0]), "2": json.dumps(pair[1])})
    for part in ("dataset", "workload"):
        assert found.scenario[part] == plain.scenario[part]
    assert (found.scenario["host"]["memory"], found.scenario["host"]["vcpus"]) == ("2GiB", 3)
    assert "no pg_buffercache" in found.messages
    assert "cut short" not in found.messages


def test_its_own_transactions_are_not_the_load(imported, pair):
    whole = imported(capture(HEADER, *pair)).observed["tps"]
    found = imported(capture(HEADER, pair[0], pair[1] | {"own_commits": 52}))
    assert whole - found.observed["tps"] == pytest.approx(10, rel=0.05)


def test_a_restart_and_a_kill_leave_it_usable(imported, pair):
    restarted = pair[1] | {"started": 1, "time": pair[1]["time"] + 60}
    found = imported(capture(HEADER, *pair, restarted, tail='{"record":"snap'))
    assert found.observed["tps"] == pytest.approx(3731, rel=0.01)
    assert "only the longest stretch" in found.messages
    assert "cut short" in found.messages


def test_a_banner_and_a_prompt_around_it_change_nothing(imported, pair):
    ((name, text),) = capture(HEADER, *pair, {"record": "end"}).items()
    framed = imported({name: f"Last login: Monday\n{text}db1:~$ exit\nlogout\n"})
    clean = imported({name: text})
    assert (framed.text, framed.messages) == (clean.text, clean.messages)


def test_a_capture_that_was_laid_out_anew_is_not_read_as_snapshots(imported, pair):
    files = {"shop.capture": json.dumps([HEADER, *pair], indent=2)}
    assert "shop.capture:3" in imported(files, status=2).messages


def test_bad_captures_are_refused(imported, pair):
    for files, cause in [
        (capture(HEADER, pair[0]), "no two snapshots"),
        (capture(HEADER | {"pgwhatif_capture": 2}, *pair), "another version"),
        (capture(HEADER, tail="{\n{}\n"), "shop.capture:2"),
    ]:
        assert cause in imported(files, status=2).messages


def measured(application, case="busy"):
    text = lzma.decompress((MEASURED / f"{application}/{case}-capture.jsonl.xz").read_bytes())
    return [json.loads(line) for line in text.splitlines()]


def row_of(report, label):
    return next(line for line in report.splitlines() if line.strip().startswith(label))


def series(pair, rates, seconds):
    """A longer capture that spreads the work of the pair over periods, as `rates` say."""
    first, last = pair[0], pair[1] | {"time": pair[0]["time"] + seconds * len(rates)}
    before, after = (snapshot["database"]["xact_commit"] for snapshot in pair)
    counters = [
        {
            "record": "counters",
            "time": first["time"] + seconds * at,
            "connections": first["connections"],
            "database": {"xact_commit": before + (after - before) * sum(rates[:at]) / sum(rates)},
        }
        for at in range(len(rates) + 1)
    ]
    return capture(HEADER, first, *counters, last, {"record": "end"})


def test_samples_give_the_heat(imported):
    found = imported(capture(*measured("helpdesk")), SHORT)
    tables = {table["name"]: table for table in found.scenario["dataset"]["tables"]}
    # The application draws tickets by an exponential of 6 from the newest, and so their comments.
    newest = [each["reads"] for each in tables["comments"]["heat"] if each["start"] > 0.74]
    assert sum(newest) == pytest.approx(0.75, abs=0.1)
    users = tables["users"]["heat"]
    assert max(each["reads"] / each["pages"] for each in users if each["pages"] > 0.05) < 1.3


def test_the_server_itself_gives_its_memory_and_disk(imported):
    found = imported(capture(*measured("telemetry")), SHORT)
    assert int(found.scenario["host"]["memory"].removesuffix("MiB")) == pytest.approx(1024, rel=0.1)
    assert found.scenario["storage"]["data"]["iops"] == pytest.approx(1500, rel=0.03)
    assert "other programs used most of the RAM" in found.messages
    quiet = imported(capture(*measured("telemetry", "quiet")), SHORT)
    assert "iops" not in quiet.scenario["storage"]["data"]
    assert "which show no limit" in quiet.messages


def test_a_wrong_split_is_missed_though_the_mean_agrees(imported):
    records = measured("telemetry")
    report = imported(capture(*records)).messages
    assert "missed" not in row_of(report, "Mean latency") + row_of(report, "Waiting for locks")
    for record in records:
        for row in record.get("rows", []):
            row |= {"wait_event_type": "Lock", "wait_event": "transactionid"}
    report = imported(capture(*records)).messages
    assert "missed" not in row_of(report, "Mean latency")
    assert "missed" in row_of(report, "Waiting for locks")
    assert "does not reproduce" in report


def test_a_changing_load_becomes_a_curve_from_its_peak(imported, pair):
    found = imported(series(pair, [1, 2, 6, 3], 60), SHORT)
    workload = found.scenario["workload"]
    rates = [point["rate"] / workload["rate"] for point in workload["rate_changes"]]
    assert rates == pytest.approx([3 / 6, 1 / 6, 2 / 6], rel=0.01)
    assert "TPS over the capture" in found.messages
    assert (
        "rate_changes" not in imported(series(pair, [1, 1, 1, 1], 60), SHORT).scenario["workload"]
    )


def test_idle_time_at_the_ends_is_not_averaged_in(imported, pair):
    whole = imported(series(pair, [1] * 6, 1), SHORT).observed["tps"]
    padded = imported(series(pair, [0, 0, *[1] * 6, 0, 0, 0], 1), SHORT).observed["tps"]
    assert padded == pytest.approx(whole, rel=0.01)
