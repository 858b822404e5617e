"""Fitting a scenario to a real system, and the range around a prediction."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd

from . import _core, _values
from ._errors import InputError
from ._progress import Progress, reporter
from ._result import Result
from ._scenario import Scenario, StrPath, native_of

Observations: TypeAlias = StrPath | Mapping[str, Any] | Iterable[Mapping[str, Any]]
Fits: TypeAlias = Iterable[str] | Mapping[str, tuple[Any, Any] | None]

_PARAMETER_COLUMNS = [
    *("key", "unit", "before", "value", "low", "high"),
    *("determined", "at_bound", "confounded_with"),
]
_INTERVAL_COLUMNS = [
    *("predicted", "low", "high"),
    *(f"{part}_{end}" for part in ("seed", "parameters", "model") for end in ("low", "high")),
]


class Calibration:
    """The outcome of `calibrate`. Printing it gives the command's report."""

    __module__ = "pgwhatif"  # The name that pickles keep.

    def __init__(self, document: str, report: str) -> None:
        self._tree = json.loads(document)
        self._report = report

    @property
    def scenario(self) -> Scenario:
        """With the fitted values, their origins and their uncertainty."""
        return Scenario.from_toml(self._tree["scenario"]["toml"])

    @property
    def parameters(self) -> pd.DataFrame:
        """By key: the `value`, its 90% interval, and whether the data `determined` it."""
        return pd.DataFrame(self._tree["parameters"], columns=_PARAMETER_COLUMNS).set_index("key")

    @property
    def residuals(self) -> pd.DataFrame:
        """By run and metric: what was `observed`, and `simulated` after the fit and `before` it."""
        return pd.DataFrame(self._tree["residuals"]).set_index(["run", "metric"])

    @property
    def simulations(self) -> int:
        """How many runs the fit took."""
        return int(self._tree["simulations"])

    @property
    def warnings(self) -> list[str]:
        """Reasons to doubt the fit."""
        return list(self._tree["warnings"])

    @property
    def notices(self) -> list[dict[str, str]]:
        """The `code`, `key` and `text` of each warning."""
        return [dict(notice) for notice in self._tree["notices"]]

    def __repr__(self) -> str:
        return self._report + "".join(f"\nwarning: {warning}" for warning in self.warnings)


def _as_toml(observations: Observations) -> str:
    if isinstance(observations, str | os.PathLike):
        return _core.read_observations(os.fsencode(observations))
    if isinstance(observations, Mapping):
        observations = [{"name": "observed", "observed": observations}]
    return _values.to_toml({"runs": observations})


def _bounds(key: str, fit: Fits) -> tuple[str, str]:
    pair = fit[key] if isinstance(fit, Mapping) else None
    if pair is not None and not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise InputError(f"fit: the bounds of {key} must be a pair (low, high), or None")
    lower, upper = (
        "" if end is None else _values.setting_text(key, end) for end in pair or ("", "")
    )
    return lower, upper


def calibrate(
    scenario: Scenario,
    observations: Observations,
    fit: Fits | None = None,
    *,
    priors: Mapping[str, float] | None = None,
    threads: int = 0,
    progress: Progress = True,
) -> Calibration:
    """Fit physical parameters of a scenario to figures measured on a real system.

    `observations` is a file, a dict of one run's figures such as `{"tps": 1734}`, or a list of
    dicts laid out as a file's `[[runs]]`. `fit` lists keys, or maps them to `(low, high)` bounds;
    None chooses as the command does, and an empty list only finds the residuals. `priors` gives,
    by key, the factor to which the scenario's value is known.
    """
    native = native_of(scenario)
    if fit is None:
        fit = _core.default_fits(native)
    keys = [fit] if isinstance(fit, str) else list(fit)
    priors = priors or {}
    if unused := [key for key in priors if key not in keys]:
        raise InputError(f"priors: {unused[0]} is not being fitted")
    fits = [(key, *_bounds(key, fit), priors.get(key)) for key in keys]
    with reporter(progress, "calibrating") as report:
        return Calibration(*_core.calibrate(native, _as_toml(observations), fits, threads, report))


def intervals(result: Result, *, threads: int = 0, progress: Progress = True) -> pd.DataFrame:
    """Find 90% ranges for a result's headline figures, from several more runs.

    A row has `predicted`, `low` and `high`, then the range from each source of error alone:
    `seed_low`, `parameters_high` and so on. `model_low` is NaN where that was never measured.
    """
    if not isinstance(result, Result):
        raise TypeError(
            f"expected a Result, as from pgwhatif.simulate, not {type(result).__name__}"
        )
    with reporter(progress, "90% ranges") as report:
        found = json.loads(_core.intervals(result._native, threads, report))["intervals"]
    frame = pd.json_normalize(list(found.values()), sep="_").reindex(columns=_INTERVAL_COLUMNS)
    return frame.set_axis(pd.Index(list(found), name="metric"))
