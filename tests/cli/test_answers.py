"""Scenarios that invite a confident wrong answer, each with the right one."""

import json
import resource

import pytest
import tomllib

SERVER = """
host = { vcpus = 4, memory = "1GiB" }
storage.data.profile = "gp3"
postgres.shared_buffers = "256MB"
"""


def table(name, rows, more=""):
    return f"{{name='{name}', rows={rows}, indexes=[{{name='{name}_key'}}]{more}}}"


def tables(*each):
    return f"dataset.tables=[{', '.join(each)}]"


def only(operation):
    return f"workload.transactions=[{{operations=[{operation}]}}]"


def notices(answer):
    return {notice["code"]: notice for notice in answer["notices"]}


@pytest.fixture
def ask(pgwhatif, tmp_path):
    """Runs a command on a small server with these settings. `then` are its own options."""
    (tmp_path / "server.toml").write_text(SERVER)

    def run(verb, *settings, then=(), text=False, **options):
        sets = [word for setting in settings for word in ("--set", setting)]
        words = [verb, tmp_path / "server.toml", *sets, *then, *([] if text else ["--json"])]
        done = pgwhatif(*words, **options)
        return done if text else json.loads(done.stdout)

    return run


def test_waiters_for_a_hot_row_are_served_in_turn(ask):
    hot = (tables(table("counter", 1)), "workload.mix=random-update")
    crowd = ask("run", *hot, "workload.clients=64")
    assert crowd["latency_ms"]["mean"] == pytest.approx(93, rel=0.1)
    assert crowd["latency_ms"]["max"] < 2 * crowd["latency_ms"]["mean"]
    few = ask("run", *hot, "workload.clients=16", "workload.round_trip=0.05ms")
    assert few["tables"][0]["hot_update_ratio"] == pytest.approx(0.98, abs=0.02)
    assert "fresh_table" not in notices(few)


def test_a_rare_batch_is_in_the_split_only_if_it_is_in_the_mean(ask):
    batch = "{weight=1, operations=[{kind='update', rows=20000}]}"
    mix = f"workload.transactions=[{{weight=999, operations=[{{}}]}}, {batch}]"
    load = ("workload.rate=500", "workload.clients=50", "workload.duration=10s")
    found = ask("run", tables(table("t", 40_000_000)), mix, *load)
    assert sum(found["time_split_ms"].values()) == pytest.approx(found["latency_ms"]["mean"])
    assert found["running_transactions"] > 0
    assert found["longest_running_ms"] > found["latency_ms"]["max"]
    assert "still_running" in notices(found)
    assert set(found["by_transaction"][1]["latency_ms"].values()) == {None}


def test_without_a_finished_transaction_there_is_no_latency(ask):
    scan = (tables(table("t", 100_000_000)), only("{kind='sequential_scan'}"))
    found = ask("run", *scan, "workload.clients=4", "workload.duration=5s")
    for figures in ("latency_ms", "time_split_ms", "per_transaction"):
        assert set(found[figures].values()) == {None}
    assert set(found["timeline"]["latency_p99_ms"]) == {None}
    assert "No transaction finished" in notices(found)["still_running"]["text"]


def test_vacuum_is_judged_for_each_table(ask):
    throttle = ", autovacuum={vacuum_cost_delay='100ms', vacuum_cost_limit=10}"
    data = tables(table("big", 20_000_000, throttle), table("log", 0))
    update = "{weight=20, operations=[{kind='update', table='big', changes_index='big_key'}]}"
    mix = f"workload.transactions=[{update}, {{operations=[{{kind='insert', table='log'}}]}}]"
    run = ask("run", data, mix, "workload.rate=300", "workload.duration=5min")
    assert run["tables"][0]["vacuum"] == "untested"
    assert "not put to the test on big" in run["autovacuum"]["summary"]
    search = ("--tps", 300, "--vacuum", "--instances", "m6id.large", "--devices", "gp3")
    plan = ask("plan", data, mix, then=search, status=3)
    assert "vacuum falls behind" in plan["missed"][0]["note"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("workload.old_snapshot=1d", "old snapshot"),
        ("dataset.tables[0].autovacuum.enabled=false", "setting"),
    ],
)
def test_a_short_run_does_not_hide_that_dead_rows_will_pile_up(ask, setting, cause):
    deletes = (tables(table("t", 1_000_000)), only("{kind='delete'}"), "workload.rate=100")
    assert ask("run", *deletes)["autovacuum"]["keeps_up"]
    assert ask("run", *deletes, setting)["autovacuum"]["held_back_by"] == cause


CROWD = (
    "postgres.max_connections=2000",
    "workload.clients=2000",
    "dataset.pgbench_scale=100",
    "workload.duration=5s",
)


@pytest.mark.parametrize("verb", ["run", "estimate"])
def test_connections_that_use_up_the_ram_are_named(ask, verb):
    found = ask(verb, *CROWD)
    assert found["bottleneck"]["limit"] == "memory"
    assert notices(found)["out_of_memory"]["key"] == "host.memory"
    assert "out_of_memory" not in notices(ask(verb, *CROWD, "host.memory=16GiB"))


def test_a_plan_passes_over_instances_that_the_connections_do_not_fit(ask):
    search = ("--tps", 100, "--instances", "m6id.large,m6id.4xlarge", "--devices", "gp3")
    plan = ask("plan", *CROWD, then=search)
    assert [each["changes"]["host.instance"] for each in plan["recommended"]] == ["m6id.4xlarge"]


INSERTS = (
    tables(table("t", 1000, ", row_width='1kB'")),
    only("{kind='insert', rows=100}"),
    "storage.data.size=2GiB",
)
ROW_BYTES = 8192 / 7 + 22


def test_a_run_says_when_the_disk_fills(ask):
    found = ask("run", *INSERTS, "workload.rate=200", "workload.duration=80s")
    assert found["bottleneck"]["limit"] == "data disk space"
    assert found["devices"][0]["full_s"] == pytest.approx(2**30 / (20_000 * ROW_BYTES), rel=0.1)
    later = ask("run", *INSERTS, "workload.rate=1")
    assert later["bottleneck"]["limit"] == "arrival rate"
    assert notices(later)["disk_full"]["key"] == "storage.data.size"


def test_a_forecast_counts_the_rows_that_the_load_adds(ask):
    ahead = ask("plan", *INSERTS, then=("--tps", 100, "--growth", "4%", "--months", 6))
    assert ahead["disk_full_month"] == 1
    seconds = float(notices(ahead)["disk_full"]["text"].split()[1])
    assert seconds == pytest.approx(2**30 / (10_000 * ROW_BYTES), rel=0.1)


def test_deletes_from_an_empty_table_are_pointed_out(ask):
    deletes = (only("{kind='delete'}"), "workload.duration=3s")
    assert "table_emptied" in notices(ask("run", tables(table("q", 1000)), *deletes))
    assert "table_emptied" not in notices(ask("run", tables(table("q", 1_000_000)), *deletes))


LOOKUPS = ("dataset.pgbench_scale=1000", "workload.mix=select-only", "workload.clients=64")


def test_a_server_that_keeps_up_has_headroom_and_no_bottleneck(ask):
    most = ask("run", *LOOKUPS, then=["--sustained"])["tps"]
    found = ask("run", *LOOKUPS, f"workload.rate={most / 2}")["bottleneck"]
    assert (found["limit"], found["next"]) == ("arrival rate", "data IOPS")
    assert found["headroom"] == pytest.approx(1, abs=0.15)
    assert found["summary"].startswith("Keeps up")


def test_too_few_clients_for_the_arrivals_are_named(ask):
    found = ask("run", *LOOKUPS, "workload.clients=1", "workload.rate=1200")
    assert found["bottleneck"]["limits"][0]["key"] == "workload.clients"
    flood = ask("run", *LOOKUPS, "workload.rate=10000", "workload.duration=10s")
    assert flood["bottleneck"]["limit"] == "data IOPS"


def test_latency_near_capacity_is_called_unstable(ask):
    steady = (*LOOKUPS, "start.cache=steady")
    most = ask("run", *steady)["tps"]
    near = ask("run", *steady, f"workload.rate={0.95 * most}")
    assert "At capacity: latency is unstable" in notices(near)["unstable_latency"]["text"]
    assert "unstable_latency" not in notices(ask("run", *steady, f"workload.rate={most / 2}"))


def test_an_instances_credits_are_not_blamed_on_the_volume(ask):
    setup = ("host.instance=r6i.2xlarge", "host.memory=1GiB", "storage.data.profile=io2")
    more = ("--with", "storage.data.iops=20000")
    load = (*LOOKUPS, "storage.data.iops=14000", "workload.duration=3s")
    before, after = ask("compare", *setup, *load, then=more)
    assert notices(after)["burst_credits"]["key"] == "host.network_storage.burst_duration"
    assert after["devices"][0]["burst_credits_of"] == "instance"
    assert after["tps"] > 1.3 * before["tps"]
    assert after["lasting_tps"] == pytest.approx(before["lasting_tps"], rel=0.02)


def test_every_value_that_a_new_profile_resets_is_shown(ask):
    bought = ("storage.data.iops=12000", "storage.data.size=100GiB", "workload.duration=1s")
    before, after = ask("compare", *bought, then=("--with", "storage.data.profile=io2"))
    assert "values_reset" not in notices(before)
    for change in ("iops from 12000 to 3000", "size from 100GiB to 0"):
        assert change in notices(after)["values_reset"]["text"]


def test_compare_marks_what_seeds_could_explain(ask):
    columns = [word for seed in range(2, 8) for word in ("--with", f"seed={seed}")]
    columns += ["--with", "storage.data.iops=3600"]
    report = ask("compare", *LOOKUPS, "workload.duration=20s", then=columns, text=True).stdout
    rows = {words[0]: words for words in map(str.split, report.splitlines()) if words}
    for figure in ("TPS", "p99"):
        assert sum(cell.startswith("~") for cell in rows[figure]) >= 5
    assert rows["TPS"][-1].startswith("1.2")


def test_a_key_of_two_columns_spans_the_table(ask, tmp_path):
    data = "dataset.tables=[{name='stock', rows=100_000_000, indexes=[{column='shop'}]}]"
    scripts = {
        "two": "\\set s random(1, 1000)\n\\set i random(1, 100000)\n"
        "UPDATE stock SET n = n - 1 WHERE shop = :s AND item = :i;",
        "one": "\\set s random(1, 100000000)\nUPDATE stock SET n = n - 1 WHERE shop = :s;",
    }
    tps = {}
    for name, script in scripts.items():
        (tmp_path / name).write_text(script)
        found = ask("run", data, f"workload.script={tmp_path / name}", "workload.duration=3s")
        tps[name] = found["tps"]
    assert tps["two"] == pytest.approx(tps["one"], rel=0.05)


def test_scale_has_no_silent_value_on_tables_of_ones_own(ask, tmp_path):
    (tmp_path / "s.sql").write_text(
        "\\set id random(1, :scale * 10000)\nSELECT * FROM docs WHERE id = :id;"
    )
    data = tables("{name='docs', rows=10_000_000, row_width='1500B', indexes=[{column='id'}]}")
    own = (data, f"workload.script={tmp_path / 's.sql'}", "workload.duration=5s")
    assert "workload.scale" in ask("run", *own, text=True, status=2).stderr
    assert ask("run", *own, "workload.scale=1000")["bottleneck"]["limit"] == "data IOPS"


def data_device(ask, *settings):
    found = ask("run", *settings, "workload.duration=1s")
    return tomllib.loads(found["scenario"]["toml"])["storage"]["data"]


def test_raid_multiplies_a_disks_limits(ask):
    disks = (*LOOKUPS, "storage.data.profile=hard-disk")
    one, forty = ask("compare", *disks, then=("--with", "storage.data.stripes=40"))
    assert 15 * one["tps"] < forty["tps"] < 40 * one["tps"]


def test_striped_gp2_volumes_each_have_their_own_burst(ask):
    volumes = ("storage.data.profile=gp2", "storage.data.size=1500GiB", "storage.data.stripes=4")
    device = data_device(ask, *volumes)
    assert (device["iops"], device["burst_iops"]) == (4500, 12000)


def test_a_full_leaf_does_not_always_drop_its_dead_entries(ask):
    keys = "[{key_width='4B'}, {name='k', key_width='4B', order='random'}]"
    data = f"dataset.tables=[{{name='u', rows=100000, row_width='52B', indexes={keys}}}]"
    load = ("workload.clients=4", "workload.total_transactions=300000", "postgres.autovacuum=off")
    found = ask("run", data, only("{kind='update', changes_index='k'}"), *load)
    assert found["tables"][0]["index_bytes"] == pytest.approx(14.0e6, rel=0.2)


def test_a_ramp_from_no_load_starts_with_credits(ask):
    volume = ("storage.data.profile=gp2", "storage.data.size=100GiB", "start.cache=steady")
    ramp = "workload.rate_changes=[{time='10s', rate=1000}]"
    assert ask("run", *LOOKUPS, *volume, ramp)["tps"] > 850


def test_options_that_an_operation_ignores_are_named_in_one_notice(ask):
    steps = only("{kind='update', new_share=0.5}, {kind='insert', adjacent=true}")
    found = ask("run", tables(table("t", 1000)), steps, "workload.duration=1s")
    text = notices(found)["option_ignored"]["text"]
    assert "operations[0].new_share" in text
    assert "operations[1].adjacent" in text


def test_settings_that_matter_are_not_passed_over(ask):
    settings = ["synchronize_seqscans=off", "default_statistics_target=1000", "track_counts=off"]
    settings += ["synchronized_standby_slots=a", "huge_pages_status=on"]
    found = ask("run", *(f"postgres.{each}" for each in settings), "workload.duration=1s")
    (text,) = (each["text"] for each in found["notices"] if each["code"] == "unmodelled_setting")
    assert all(each.replace("=", " = ") in text for each in settings)


def test_commit_siblings_counts_only_those_that_are_writing(ask):
    writer = (tables(table("t", 100_000)), only("{kind='update'}"), "workload.clients=1")
    idle = "{operations=[{}, {kind='sleep', time='50ms'}, {}]}"
    readers = f"workload.pools=[{{clients=20, transactions=[{idle}]}}]"
    delay = ("postgres.commit_delay=5000", "workload.duration=3s")
    assert ask("run", *writer, *delay, readers)["latency_ms"]["mean"] < 2
    assert ask("run", *writer, *delay, "postgres.commit_siblings=0")["latency_ms"]["mean"] > 5


def test_buffers_beyond_the_address_space_are_refused_at_once(ask):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    huge = ("host.memory=4TiB", "postgres.shared_buffers=1TB", "dataset.pgbench_scale=300")
    assert "ulimit -v" in ask("run", *huge, text=True, status=2, preexec_fn=limit).stderr


@pytest.mark.parametrize(("first", "second"), [("run", "sweep"), ("sweep", "run")])
def test_a_run_and_a_sweep_do_not_replace_each_other(ask, tmp_path, first, second):
    def save(verb, status=0):
        options = ["--output", tmp_path / "r.h5", *(["--replications", 1] * (verb == "sweep"))]
        return ask(verb, "workload.duration=1s", then=options, text=True, status=status)

    save(first)
    save(first)
    saved = (tmp_path / "r.h5").read_bytes()
    assert "will not be replaced" in save(second, 2).stderr
    assert (tmp_path / "r.h5").read_bytes() == saved


def test_an_override_may_be_quoted_as_in_a_file(ask):
    lifted = data_device(ask, 'storage.data.profile=""', "storage.data.iops='900000'")
    assert (lifted["profile"], lifted["iops"]) == ("", 900_000)


@pytest.mark.parametrize(
    ("device", "target"),
    [
        ("profile=gp3", "2ms"),
        ("profile=hard-disk", "75ms"),
        ("read_latency=0.3ms", "2ms"),
        ("read_latency=8ms", "75ms"),
    ],
)
def test_writeback_is_throttled_as_linux_does(pgwhatif, small, device, target):
    shown = pgwhatif("show", small, "--toml", "--set", f"storage.data.{device}").stdout
    assert tomllib.loads(shown)["storage"]["data"]["wbt_latency"] == target


def test_a_device_that_flushes_fill_does_not_hide_the_round_trips(ask):
    cached = ("dataset.pgbench_scale=10", "workload.mix=random-update", "workload.duration=5s")
    quick = (
        'storage.data.profile=""',
        "storage.data.iops=1500",
        "storage.data.write_latency=0.2ms",
    )
    load = (*cached, *quick, "workload.clients=16")
    found = ask("run", *load, "workload.round_trip=4ms")
    used = {limit["name"]: limit.get("utilisation") for limit in found["bottleneck"]["limits"]}
    assert used["data IOPS"] > 0.9
    assert found["bottleneck"]["limit"] == "client round trips"
    assert ask("run", *load, "workload.round_trip=2ms")["tps"] > 1.3 * found["tps"]
