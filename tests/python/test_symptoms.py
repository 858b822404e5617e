"""Each built-in `symptom-` scenario shows its symptom, which the right change cures."""

import pytest

import pgwhatif as pg

NVME = {"storage.data.profile": "instance-store"}
MORE_CORES = {"host.vcpus": 16}


@pytest.mark.parametrize(
    "symptom",
    ["slow ingest", "read latency", "vacuum behind", "checkpoint stalls", "replication lag"],
)
def test_less_data_or_a_faster_device_cures_it_and_more_cores_do_not(symptom):
    scenario = pg.load(f"symptom-{symptom.replace(' ', '-')}")
    half_of_ram = {"dataset.pgbench_scale": scenario["dataset.pgbench_scale"] // 20}
    changes = [{}, MORE_CORES, half_of_ram, NVME]
    results = pg.simulate_all(scenario.replace(change) for change in changes)
    assert [symptom in result.symptoms for result in results] == [True, True, False, False]
