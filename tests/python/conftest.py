import os
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import pgwhatif as pg

plt.switch_backend("agg")


@pytest.fixture(scope="session", autouse=True)
def _child_processes_find_the_package():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(pg.__file__).parents[1]), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def scenario():
    """Updates on a small host with a slow disk, long enough for a checkpoint."""
    return pg.Scenario(
        {
            "name": "small",
            "host": {"vcpus": 2, "memory": "512MiB"},
            "storage": {"data": {"profile": "gp3", "iops": 3000}},
            "postgres": {"shared_buffers": "64MB", "checkpoint_timeout": "30s"},
            "dataset": {"pgbench_scale": 100},
            "workload": {"mix": "random-update", "clients": 8, "duration": "40s"},
        }
    )


@pytest.fixture(scope="session")
def result(scenario):
    return pg.simulate(scenario)


@pytest.fixture(scope="session")
def vacuum_result(scenario):
    return pg.simulate(scenario.replace({"measure": "vacuum", "start.dead_rows.count": 500_000}))
