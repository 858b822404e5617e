"""The catalog's limits, as a run meets them."""

import json
import statistics

import pytest

UNCACHED_READS = """
[host]
{host}
memory = "256MiB"
[storage.data]
{device}
[dataset]
pgbench_scale = 600
[workload]
mix = "select-only"
clients = 32
duration = "{duration}"
"""


@pytest.fixture
def run(pgwhatif, tmp_path):
    def simulate(**parts):
        (tmp_path / "reads.toml").write_text(UNCACHED_READS.format(**parts))
        return json.loads(pgwhatif("run", tmp_path / "reads.toml", "--json").stdout)

    return simulate


@pytest.mark.slow
def test_gp2_falls_to_its_baseline_after_2000_seconds(run):
    result = run(host="", device='profile = "gp2"\nsize = "100GiB"', duration="2100s")
    iops = result["timeline"]["read_iops"]
    assert statistics.mean(iops[1900:1980]) == pytest.approx(3000, rel=0.02)
    assert statistics.mean(iops[2020:]) == pytest.approx(300, rel=0.02)
    assert result["devices"][0]["burst_ends_s"] == pytest.approx(2000, rel=0.01)


def test_a_fast_volume_on_a_small_instance_is_bound_by_the_instance(run):
    device = 'profile = "gp3"\niops = 16000\nthroughput = "500MiB/s"\n[start]\ncache = "steady"'
    result = run(host='instance = "m6id.large"', device=device, duration="20s")
    assert result["devices"][0]["reads"]["iops"] == pytest.approx(3600, rel=0.1)
    assert result["bottleneck"]["limits"][0]["key"] == "host.network_storage.iops"
