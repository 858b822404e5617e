"""One scenario at many points, in this process or on any executor."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, Future, as_completed
from itertools import islice, product
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from . import _core, _values
from ._errors import InputError
from ._progress import Progress, reporter
from ._scenario import Scenario, StrPath, native_of

Points: TypeAlias = Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]
_T = TypeVar("_T")


def sweep(
    scenario: Scenario,
    points: Points,
    *,
    replications: int = 1,
    output: StrPath | None = None,
    journal: StrPath | None = None,
    executor: Executor | None = None,
    threads: int = 0,
    memory: str | None = None,
    progress: Progress = True,
) -> pd.DataFrame:
    """Run a scenario at each of many points, and return a frame with a row a run.

    `points` is a grid, as a dict of keys and their values, or a list of dicts of changes. Each
    point is run with `replications` seeds. A run that fails has its cause in the `error` column.

    `output` names a .csv or .h5 file for the table. With it or a `journal`, the same call resumes
    a sweep that was stopped. Runs go to `executor` if there is one, and otherwise to `threads`
    threads (by default one a core) that share `memory`, such as "8GiB".

    >>> frame = sweep(load("posette-gp3"), {"storage.data.iops": [3000, 6000, 12000]})
    """
    if threads < 0:
        raise InputError(f"threads: {threads} is negative")
    if executor is not None and (threads or memory):
        raise InputError("threads and memory do not apply to an executor")
    if output is not None:
        _core.check_table_path(os.fsencode(output))
    log = journal or (f"{os.fspath(output)}.journal" if output else "")
    changes = _expand(points)
    base = native_of(scenario)
    study = _core.Sweep(base, list(map(_values.overrides, changes)), replications, os.fsencode(log))

    with reporter(progress, f"{len(changes) * replications} runs") as report:
        if executor is None:
            study.run(threads, memory or "0", report)
        else:
            _run_on(executor, study, report)

    frame = _frame(study, [change for change in changes for _ in range(replications)])
    errors = frame["error"][frame["error"] != ""]
    if output is not None:
        study.save(os.fsencode(output))
        if not journal and errors.empty:
            Path(log).unlink(missing_ok=True)
    if not errors.empty:
        message = f"{len(errors)} of {len(frame)} runs failed; the first: {errors.iloc[0]}"
        warnings.warn(message, stacklevel=2)
    return frame


def _bounded(items: Iterable[_T]) -> list[_T]:
    """Refuses a list that is too long before it can fill the memory."""
    taken = list(islice(items, _core.most_sweep_runs + 1))
    if len(taken) > _core.most_sweep_runs:
        raise InputError(f"the sweep has more runs than the limit of {_core.most_sweep_runs:,}")
    return taken


def _expand(points: Points) -> list[Mapping[str, Any]]:
    if isinstance(points, Mapping):
        for key, values in points.items():
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise InputError(f"{key}: a grid takes a list of values, not {values!r}")
        grid = product(*map(_bounded, points.values()))
        return [dict(zip(points, values, strict=True)) for values in _bounded(grid)]
    changes = _bounded(points)
    if not all(isinstance(change, Mapping) for change in changes):
        raise InputError("points: expected a dict of lists, or a list of dicts")
    return changes


def _simulate_remotely(toml: str, version: str) -> str:
    if version != _core.version:
        raise RuntimeError(f"the worker has pgwhatif {_core.version}, and not {version}")
    return _core.simulate_to_line(_core.from_toml(toml), lambda _: None)


def _run_on(executor: Executor, study: _core.Sweep, report: Callable[[float], object]) -> None:
    futures: dict[Future[str], int] = {}
    try:
        for run in study.prepare(report):
            toml = study.scenario(run).to_toml()
            futures[executor.submit(_simulate_remotely, toml, _core.version)] = run
        for done, future in enumerate(as_completed(futures), start=1):
            try:
                line = future.result()
            except Exception as error:
                study.record_failure(futures[future], str(error) or type(error).__name__)
            else:
                study.record(futures[future], line)
            report(done / len(futures))
    finally:
        for future in futures:
            future.cancel()


def _frame(study: _core.Sweep, changes: list[Mapping[str, Any]]) -> pd.DataFrame:
    """The columns of the keys that vary hold the caller's own values, and not their text."""
    columns = json.loads(study.columns_json())
    for key in {key for change in changes for key in change} - {"seed"}:
        columns[key] = [change.get(key) for change in changes]
    return pd.DataFrame(columns)
