import json

import pytest

HEADER = {"record": "header", "pgwhatif_capture": 1}


@pytest.fixture
def pair(samples):
    files = (samples / f"{name}.json" for name in ("before", "after"))
    return [{"record": "snapshot"} | json.loads(file.read_text()) for file in files]


def capture(*records, tail=""):
    return {"shop.capture": "".join(json.dumps(record) + "\n" for record in records) + tail}


def test_a_capture_gives_what_its_snapshots_do_and_the_host(imported, pair):
    host = {"record": "host", "memory_bytes": 2**33, "memory_limit_bytes": 2**31, "cores": 3}
    notice = {"record": "notice", "code": "x", "text": "no pg_buffercache"}
    found = imported(capture(HEADER, pair[0], host, notice, pair[1], {"record": "end"}))
    plain = imported({"1": json.dumps(pair[0]), "2": json.dumps(pair[1])})
    for part in ("dataset", "workload"):
        assert found.scenario[part] == plain.scenario[part]
    assert found.scenario["host"] == {"memory": "2GiB", "vcpus": 3}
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


def test_bad_captures_are_refused(imported, pair):
    for files, cause in [
        (capture(HEADER, pair[0]), "no two snapshots"),
        (capture(HEADER | {"pgwhatif_capture": 2}, *pair), "another version"),
        (capture(HEADER, tail="{\n{}\n"), "shop.capture:2"),
    ]:
        assert cause in imported(files, status=2).messages
