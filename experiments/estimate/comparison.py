"""The estimate beside a sustained run at full size. The runs are slow, so they may be kept."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from accuracy.prediction import pgwhatif
from accuracy.scenario import to_toml
from estimate.scenarios import Document, offered_share, random_scenario, random_vacuum


def answer(scenario: Document, *words: str) -> Document:
    with tempfile.NamedTemporaryFile("w", suffix=".toml", encoding="utf-8") as file:
        file.write(to_toml(scenario))
        file.flush()
        return dict(json.loads(pgwhatif(*words, file.name, "--json")))


@dataclass(frozen=True)
class Pair:
    seed: int
    run: Document
    estimate: Document

    @property
    def paced(self) -> bool:
        return offered_share(self.seed) is not None

    @property
    def tps_error(self) -> float:
        """Arrivals would make it trivial, so it is always of the most that can be sustained."""
        return float(self.estimate["estimate"]["max_tps"] / self.run["max_tps"] - 1)

    def factor(self, latency: str) -> float:
        ratio = (self.estimate["latency_ms"][latency] or 1e9) / self.run["latency_ms"][latency]
        return float(max(ratio, 1 / ratio))

    @property
    def same_bottleneck(self) -> bool:
        return bool(self.estimate["estimate"]["limit_at_max"] == self.run["limit_at_max"])


def simulated(seed: int) -> Document:
    scenario = random_scenario(seed)
    run = flat_out = answer(scenario, "run", "--full-size")
    rate = 0
    if share := offered_share(seed):
        rate = round(share * flat_out["tps"])
        run = answer(scenario, "run", "--full-size", f"--set=workload.rate={rate}")
    limit = flat_out["bottleneck"]["limit"]
    return run | {"rate": rate, "max_tps": flat_out["tps"], "limit_at_max": limit}


def pair(seed: int, kept: Path | None = None) -> Pair:
    file = kept / f"{seed}.json" if kept else None
    run = json.loads(file.read_text()) if file and file.exists() else simulated(seed)
    if file:
        file.write_text(json.dumps(run))
    rate = f"--set=workload.rate={run['rate']}"
    return Pair(seed, run, answer(random_scenario(seed), "estimate", rate))


def vacuum_error(seed: int) -> float:
    run, estimate = (answer(random_vacuum(seed), verb) for verb in ("run", "estimate"))
    return float(estimate["vacuum"]["elapsed_s"] / run["vacuum"]["elapsed_s"] - 1)
