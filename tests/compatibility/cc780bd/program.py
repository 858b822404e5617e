"""Uses the Python package as its manual showed. Its argument is a folder to write in."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import matplotlib.pyplot as plt

import pgwhatif as pg
from pgwhatif.report import to_html

plt.switch_backend("agg")
here, output = Path(__file__).parent, Path(sys.argv[1])

shop = pg.load(here / "shop.toml", {"workload.duration": timedelta(seconds=1)})
faster = shop.replace({"storage.data.iops": 1500})
assert (shop["host.memory"], shop.number("host.memory")) == ("128MiB", 2**27)
assert shop.parameters.loc["host.vcpus", "origin"] == "measured"
assert faster.monthly_cost_usd > shop.monthly_cost_usd
assert pg.Scenario.from_toml(shop.to_toml()) == shop == pickle.loads(pickle.dumps(shop))
assert pg.Scenario(shop.to_dict())["workload.clients"] == 4
assert "posette-gp3" in pg.catalog().to_string()
try:
    shop.replace({"host.vcpus": 0})
except pg.InputError as error:
    refusal = error
assert isinstance(refusal, ValueError)

shares = []
result = pg.simulate(shop, progress=shares.append)
assert result.tps > 0
assert result.latency_ms["p99"] >= result.latency_ms["p50"] > 0
assert result.devices.loc["data", "reads.iops"] > 0
assert result.tables.loc["orders", "rows"] == 2_000_000
assert result.timeline["tps"].sum() > 0
assert result.time_split_ms["reads"] > 0
assert result.bottleneck["summary"]
assert result.vacuum is None
assert any("statement_timeout" in warning for warning in result.warnings)
result.save(output / "result.h5")
assert pg.Result.load(output / "result.h5") == result
for plot in result.plot_latency, result.plot_time_split, result.plot_waits, result.plot_devices:
    plot(ax=None)
result.plot("dirty_bytes", "dead_rows")
(other,) = pg.simulate_all([faster], threads=1, progress=False)
assert pg.compare(result, other)["speedup"].iloc[0] == 1
assert "Ours" in to_html({"today": result}, "Ours", ranges=False)

with ThreadPoolExecutor(1) as executor:
    grid = {"workload.clients": [1, 2], "storage.data.iops": [1000, 1500]}
    frame = pg.sweep(shop, grid, replications=1, output=output / "grid.csv", executor=executor)
assert list(frame["error"]) == [""] * 4
assert frame.drop_duplicates()["tps"].min() > 0
pg.plot_sweep(frame, "workload.clients", "tps", by="storage.data.iops")
pg.plot_heat_map(frame, "workload.clients", "storage.data.iops", "tps")

bounds = {"host.cpu.speed": (0.5, 2)}
fitted = pg.calibrate(shop, {"tps": result.tps}, fit=bounds, priors={"host.cpu.speed": 1.5})
assert 0.5 <= fitted.scenario["host.cpu.speed"] <= 2
assert fitted.parameters["value"].iloc[0] > 0
assert fitted.residuals["observed"].iloc[0] == result.tps
assert pg.intervals(result, threads=1).loc["tps", "high"] >= result.tps

best = pg.plan(shop, 20, headroom=0.2, p99="1s", instances=["blade"], devices=["san"], count=1)
assert best.recommended["capacity_tps"].iloc[0] > 24
assert best.scenarios[0]["host.instance"] == "blade"
best.plot()
assert pg.max_rate(shop, "1s").rate > 0
assert pg.forecast(shop, 20, growth=0.01, months=1).target_breaks_month is None
assert "twice the IOPS" in pg.advise(shop).changes.to_string()

today = pg.import_files([here / "before.json", here / "after.json"], {"host.memory": "1GiB"})
assert today.scenario["host.memory"] == "1GiB"
assert today.observations[0]["name"]
assert all(isinstance(warning, str) for warning in today.warnings)
today.save(output / "today.toml", output / "observed.toml")
assert "pg_stat" in pg.snapshot_sql()
assert "size" in pg.fio_job("1GiB", "5s")
