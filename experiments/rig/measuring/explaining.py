"""The plans that an application's prepared statements really run with, from auto_explain."""

import re
import statistics
import textwrap
from collections import defaultdict
from pathlib import Path

from measuring.application import Application
from measuring.cluster import Cluster
from measuring.system import Document, run

LOGGING = {"session_preload_libraries": "auto_explain", "auto_explain.log_min_duration": 0} | {
    f"auto_explain.log_{detail}": "on" for detail in ("analyze", "buffers", "wal", "triggers")
}
CUSTOM_PLANS = 5  # Before PostgreSQL considers a generic plan.
LOGGED = re.compile(
    r"plan:\n\tQuery Text: (.*?)\n(?:\tQuery Parameters: [^\n]*\n)?"
    r"(\t[^\n]*\(cost=[^\n]*\n(?:\t[^\n]*\n)*)",
    re.DOTALL,
)


def without_parameters(statement: str) -> str:
    """The same for a script's `:name` and the server's `$1`."""
    return re.sub(r":\w+|\$\d+|\s|;", "", statement)


def statements_of(script: Path) -> list[str]:
    lines = script.read_text().splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith(("\\", "--")))
    return [statement for statement in re.split(r";[ \t]*$", text, flags=re.MULTILINE) if statement]


def size_of(plan: str) -> tuple[float, float]:
    """The buffers of the whole plan, and the rows of all its nodes."""
    buffers = re.search(r"Buffers: shared(?: hit=(\d+))?(?: read=(\d+))?", plan)
    rows = re.findall(r"rows=([\d.]+) loops=(\d+)", plan)
    return (
        sum(map(int, buffers.groups("0"))) if buffers else 0,
        sum(float(count) * int(loops) for count, loops in rows),
    )


def typical(plans: list[str]) -> str:
    """The execution nearest to the mean in buffers and rows, once the plan has settled."""
    settled = plans[CUSTOM_PLANS:] or plans
    means = [statistics.mean(sizes) for sizes in zip(*map(size_of, settled), strict=True)]

    def distance(plan: str) -> float:
        return sum(
            abs(n - mean) / (mean or 1) for n, mean in zip(size_of(plan), means, strict=True)
        )

    return min(settled, key=distance)


def logged_plans(log: str) -> dict[str, list[str]]:
    plans = defaultdict(list)
    for statement, plan in LOGGED.findall(log):
        plans[without_parameters(statement)].append(textwrap.dedent(plan))
    return plans


def explain(
    application: Application, cluster: Cluster, settings: Document, transactions: int
) -> dict[str, str]:
    """Run the mix, and return each script's plans in order. BEGIN and COMMIT have none."""
    with cluster.running(settings | LOGGING):
        run(*application.seeded_client(cluster, transactions))
    plans, texts = logged_plans(cluster.log.read_text()), {}
    for name in application.scripts:
        keys = map(without_parameters, statements_of(application.folder / f"{name}.sql"))
        texts[name] = "\n".join(typical(plans[key]) for key in keys if key in plans)
        if not texts[name]:
            raise RuntimeError(f"{name}.sql did not run in {transactions} transactions")
    return texts
