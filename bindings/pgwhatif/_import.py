"""A scenario and observations from the files that a real system gives."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _core, _values
from ._scenario import Scenario, StrPath

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class Imported:
    """What `import_files` made of its files.

    `scenario` and `observations` are the first two arguments of `calibrate`. `toml` is the scenario
    as a commented file, and `warnings` lists what was guessed, left out or not modelled.
    `notices` has the `code`, `key` and `text` of each.
    """

    def __init__(
        self,
        toml: str,
        observations_toml: str,
        warnings: list[str],
        notices: Iterable[dict[str, str]] = (),
    ) -> None:
        self.toml = toml
        self.scenario = Scenario.from_toml(toml)
        self.observations: list[dict[str, Any]] = tomllib.loads(observations_toml)["runs"]
        self.warnings = warnings
        self.notices = list(notices)
        self._observations_toml = observations_toml

    def save(self, scenario: StrPath, observations: StrPath | None = None) -> None:
        """Write the files that `pgwhatif import` writes."""
        _core.write_file(os.fsencode(scenario), self.toml)
        if observations is not None:
            _core.write_file(os.fsencode(observations), self._observations_toml)

    def __repr__(self) -> str:
        lines = [str(self.scenario), *(f"observed: {run['name']}" for run in self.observations)]
        return "\n".join([*lines, *(f"warning: {warning}" for warning in self.warnings)])


def _paths(files: StrPath | Iterable[StrPath]) -> list[bytes]:
    listed = [files] if isinstance(files, str | os.PathLike) else files
    return [os.fsencode(file) for file in listed]


def import_files(
    files: StrPath | Iterable[StrPath],
    changes: Mapping[str, Any] | None = None,
    *,
    base: StrPath = "",
    wal_files: StrPath | Iterable[StrPath] = (),
    device: str = "",
    wal_device: str = "",
) -> Imported:
    """Merge snapshots, settings, logs and the output of fio, pgbench and iostat into a scenario.

    `changes` gives what no file tells, such as `{"host.memory": "64GiB"}`. `base` is a scenario
    file or built-in name to extend. `wal_files` are tests of a separate WAL device, and `device`
    and `wal_device` are names in iostat's output.
    """
    extends = os.fsencode(Path(base).resolve() if Path(base).is_file() else base)
    overrides = _values.overrides(changes or {})
    return Imported(
        *_core.import_files(
            _paths(files), extends, overrides, _paths(wal_files), device, wal_device
        )
    )


def snapshot_sql() -> str:
    """The read-only psql script that prints a server's statistics as one JSON document."""
    return _core.snapshot_sql()


def fio_job(size: str | None = None, time: str | None = None) -> str:
    """The fio job file that measures a device, through 4 GiB of scratch file for 10 s a job."""
    return _core.fio_job(size, time)
