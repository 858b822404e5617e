import pickle
from datetime import timedelta

import numpy as np
import pytest

import pgwhatif as pg


def test_replace_returns_a_changed_copy():
    scenario = pg.load("posette-gp3")
    changed = scenario.replace({"storage.data.iops": 12000})
    assert (scenario["storage.data.iops"], changed["storage.data.iops"]) == (3000, 12000)
    assert changed != scenario
    assert changed == pg.load("posette-gp3", {"storage.data.iops": 12000})


@pytest.mark.parametrize(
    ("key", "given", "held"),
    [
        ("workload.clients", np.int64(3), 3),
        ("workload.rate", np.float32(0.5), 0.5),
        ("workload.duration", timedelta(minutes=2), "2min"),
        ("workload.duration", np.timedelta64(1500, "ms"), "1500ms"),
        ("postgres.fsync", np.False_, False),
        ("postgres.fsync", True, True),
        ("postgres.synchronous_commit", "off", "off"),
        ("postgres.autovacuum_vacuum_cost_limit", None, None),
        ("seed", 2**62 + 1, 2**62 + 1),
        ("description", 'a "b" \\ é 🐘', 'a "b" \\ é 🐘'),
    ],
)
def test_python_values_are_understood(scenario, key, given, held):
    assert scenario.replace({key: given})[key] == held
    *tables, name = key.split(".")
    values = {name: given}
    for table in reversed(tables):
        values = {table: values}
    assert pg.Scenario({"extends": "posette-gp3", **values})[key] == held


def test_lists_and_tables_can_be_replaced(scenario):
    changed = scenario.replace(
        {
            "dataset.tables": [{"name": "orders", "rows": 1000}],
            "storage.data.read_latency": {"p50": "1ms", "p99.9": "9ms"},
        }
    )
    assert changed["dataset.tables[0].rows"] == 1000
    assert changed.number("storage.data.read_latency") == pytest.approx(0.001)


def test_a_dict_and_a_file_give_the_same_scenario(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('extends = "posette-gp3"\nname = "mine"\n[host]\nmemory = "128GiB"\n')
    built = pg.Scenario({"extends": "posette-gp3", "name": "mine", "host": {"memory": "128GiB"}})
    assert built.number("host.memory") == 128 * 2**30
    assert built.parameters["value"].equals(pg.load(file).parameters["value"])


def test_every_built_in_scenario_survives_dict_text_and_pickle():
    names = pg.catalog().query("kind == 'scenarios'")["name"]
    assert "posette-gp3" in set(names)
    for scenario in map(pg.load, names):
        copies = {
            pg.Scenario(scenario.to_dict()),
            pg.Scenario.from_toml(scenario.to_toml()),
            pickle.loads(pickle.dumps(scenario)),
        }
        assert copies == {scenario}
        assert scenario.name in repr(scenario)


def test_parameters_say_where_values_came_from():
    origins = pg.load("posette-gp3", {"workload.clients": 7}).parameters["origin"]
    assert origins["workload.clients"] == "given"
    assert origins["postgres.max_wal_size"] == "assumed"
    assert origins["postgres.commit_siblings"] == "default"


def test_printing_gives_the_set_up_and_keeps_names_as_text(scenario):
    assert "gp3 at 3,000 IOPS" in str(scenario)
    assert "8 clients running random-update for 40s" in repr(scenario)
    assert "&lt;i&gt;" in scenario.replace({"name": "<i>"})._repr_html_()


@pytest.mark.parametrize(
    ("key", "value"), [("storage.data.iosp", 1), ("host.memory", "lots"), ("workload.clients", -1)]
)
def test_errors_have_the_commands_wording(pgwhatif, key, value):
    with pytest.raises(pg.InputError, match=key) as raised:
        pg.load("posette-gp3").replace({key: value})
    refusal = pgwhatif("run", "posette-gp3", "--set", f"{key}={value}", status=2)
    assert str(raised.value) in refusal.stderr
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args


def test_wrong_arguments_are_named(scenario):
    with pytest.raises(pg.InputError, match=r"seed.*complex"):
        scenario.replace({"seed": 1j})
    with pytest.raises(pg.InputError, match="no-such"):
        pg.load("no-such-\udcff.toml")
    with pytest.raises(TypeError, match=r"pgwhatif\.load"):
        pg.Scenario("posette-gp3")
    with pytest.raises(TypeError, match=r"pgwhatif\.load"):
        pg.simulate("posette-gp3")


def test_the_monthly_cost_counts_every_server():
    alone = pg.load("posette-nvme")
    assert alone.monthly_cost_usd == pytest.approx(0.9492 * 730)
    pair = alone.replace({"replication.standbys": [{"name": "standby1"}]})
    assert pair.monthly_cost_usd == pytest.approx(2 * alone.monthly_cost_usd)
    assert pg.Scenario({}).monthly_cost_usd is None
