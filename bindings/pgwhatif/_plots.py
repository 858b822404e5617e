"""The drawings behind `Result.plot` and its siblings. matplotlib is imported on first use."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ._core import format_number
from ._errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._result import Result

BLUE, ORANGE, GREY = "#2166ac", "#e08214", "#555555"
_WIDTH_INCHES = 8
_MOST_WAITS = 8
_MOST_POINTS = 360
_CAUSES = {
    "reads": "Reading pages",
    "writes": "Writing pages",
    "wal": "Flushing WAL",
    "locks": "Locks",
    "cpu": "CPU",
    "replication": "Standbys",
    "client": "Client and network",
    "backlog": "Waiting to start",
}
_IO_CAUSES = {
    "data_read": "Clients' reads",
    "maintenance_read": "Vacuum's reads",
    "wal_read": "WAL reads",
    "wal_write": "WAL writes",
    "wal_init": "New WAL files",
    "journal": "File system journal",
    "checkpoint": "Checkpoints",
    "bgwriter": "Background writer",
    "backend_write": "Backends' writes",
    "writeback": "Kernel writeback",
}
_TRANSACTION_PANELS = {
    "Transactions a second": {"tps": "committed"},
    "Latency (ms)": {"latency_mean_ms": "mean", "latency_p99_ms": "p99"},
}
_DEVICE_PANEL = {"I/Os a second": {"read_iops": "reads", "write_iops": "writes"}}
_JOB_PANEL = {"Bytes a second": {"read_bytes_per_s": "read", "write_bytes_per_s": "written"}}


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's dollar signs as mathematics."""
    return text.replace("$", r"\$")


def tick_label(value: float, _position: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:,g}"


def prepared(ax: Axes | None, title: str, height: float = 3) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(_WIDTH_INCHES, height), layout="constrained")
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def _say_empty(ax: Axes, text: str) -> Axes:
    ax.text(0.5, 0.5, text, color=GREY, ha="center", va="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def _shade_checkpoints(ax: Axes, result: Result, seconds_per_unit: float) -> None:
    for row, checkpoint in enumerate(result.checkpoints.to_dict("records")):
        start = checkpoint["start_s"]
        end = start + checkpoint["write_s"] + checkpoint["sync_s"]
        span = np.array([start, end if checkpoint["finished"] else result.elapsed_s])
        span = span / seconds_per_unit
        ax.axvspan(*span, color="#ececec", zorder=0, label="checkpoint" if row == 0 else None)
        # Checkpoints can follow one another without a gap.
        ax.axvline(span[0], color="#b5b5b5", linewidth=0.8, zorder=0.1)


def check_columns(timeline: pd.DataFrame, columns: Sequence[str]) -> None:
    known = list(timeline.columns)
    for column in columns:
        if column not in known:
            raise InputError(f"{column}: not a timeline column; there are {', '.join(known)}")


def stacked(panels: int) -> Figure:
    import matplotlib.pyplot as plt

    size = (_WIDTH_INCHES, 0.5 + 1.7 * panels)
    figure, _ = plt.subplots(panels, sharex=True, figsize=size, layout="constrained")
    return figure


def legend_above(ax: Axes) -> None:
    if len(ax.get_legend_handles_labels()[0]) > 1:
        ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=3,
            frameon=False,
            borderpad=0,
            fontsize="small",
        )


def _panels(result: Result, columns: Sequence[str]) -> Mapping[str, Mapping[str, str]]:
    """Each panel's title, with its columns and their labels."""
    check_columns(result.timeline, columns)
    if columns:
        return {column: {column: column} for column in columns}
    return (_TRANSACTION_PANELS if result.transactions else _JOB_PANEL) | _DEVICE_PANEL


def _thinned(frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A long run's rows, averaged until the lines can be told apart, and a note that says so."""
    if len(frame) <= _MOST_POINTS:
        return frame, ""
    rows = math.ceil(len(frame) / _MOST_POINTS)
    means = frame.reset_index().groupby(np.arange(len(frame)) // rows).mean().set_index("time_s")
    return means, f"; each point is the mean over {means.index[1] - means.index[0]:,.0f} s"


def timeline(result: Result, columns: Sequence[str]) -> Figure:
    """Panels that share the time axis."""
    panels = _panels(result, columns)
    unit, seconds_per_unit = ("minutes", 60) if result.elapsed_s > 600 else ("seconds", 1)
    frame, note = _thinned(result.timeline)
    figure = stacked(len(panels))
    for ax, (title, lines) in zip(figure.axes, panels.items(), strict=True):
        prepared(ax, literal(title))
        for (column, label), colour in zip(lines.items(), (BLUE, ORANGE), strict=False):
            if column in frame:
                times = frame.index / seconds_per_unit
                ax.plot(times, frame[column], color=colour, linewidth=1, label=literal(label))
        _shade_checkpoints(ax, result, seconds_per_unit)
        ax.set_ylim(0, ax.get_ylim()[1] * 1.05)
        ax.yaxis.set_major_formatter(tick_label)
        ax.grid(axis="y", alpha=0.3)
        legend_above(ax)
    figure.axes[-1].set_xlabel(f"Time ({unit}){note}")
    figure.axes[-1].set_xlim(0, result.elapsed_s / seconds_per_unit or 1)
    return figure


def latency(result: Result, ax: Axes | None) -> Axes:
    """A histogram on a logarithmic axis."""
    ax = prepared(ax, "Latency distribution")
    buckets = result.latency_histogram
    if buckets.empty or not buckets["count"].any():
        return _say_empty(ax, "No transactions")
    # The result's buckets differ in width, so each is spread evenly over equal bars.
    total = buckets["count"].cumsum()
    bounds = np.column_stack([buckets["lower_ms"], buckets["upper_ms"]]).ravel()
    below = np.column_stack([total - buckets["count"], total]).ravel() / total.iloc[-1]
    lowest, highest = np.interp([0.0005, 0.9999], below, bounds)
    edges = np.geomspace(max(lowest, 1e-3) / 1.1, max(highest, 1e-3) * 1.1, 70)
    ax.stairs(100 * np.diff(np.interp(edges, bounds, below)), edges, fill=True, color=BLUE)

    for name, style in (("p50", ":"), ("p95", "--"), ("p99", "-")):
        value = result.latency_ms[name]
        ax.axvline(value, color=ORANGE, linestyle=style, label=f"{name} {format_number(value)} ms")
    ax.set(xscale="log", xlabel="Latency (ms)", ylabel="Transactions (%)")
    _label_log_axis(ax, decades=np.log10(edges[-1] / edges[0]))
    ax.legend(edgecolor="none", framealpha=0.9, fontsize="small")
    return ax


def _label_log_axis(ax: Axes, decades: float) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    ax.xaxis.set_major_formatter(tick_label)
    ax.xaxis.set_minor_formatter(NullFormatter())


def bars(values: pd.Series[float], title: str, ax: Axes | None = None) -> Axes:
    """Horizontal bars, from the top down, each with its figure."""
    ax = prepared(ax, title, height=0.7 + 0.33 * max(len(values), 2))
    if values.empty:
        return _say_empty(ax, "None")
    drawn = ax.barh(range(len(values)), values, height=0.7, color=BLUE)
    ax.bar_label(drawn, [format_number(value) for value in values], padding=3)
    ax.set_yticks(range(len(values)), [literal(str(label)) for label in values.index])
    ax.set(xticks=[], ylim=(len(values) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.margins(x=0.12)
    return ax


def _visible(values: pd.Series[float]) -> pd.Series[float]:
    return values[values > values.sum() / 1000].sort_values(ascending=False)


def time_split(result: Result, ax: Axes | None) -> Axes:
    """The parts of the mean latency."""
    parts = _visible(result.time_split_ms).rename(_CAUSES)
    return bars(parts, "Where a transaction's time goes (ms)", ax)


def waits(result: Result, ax: Axes | None) -> Axes:
    """The largest wait events."""
    events = _visible(result.mean_backends_by_wait).head(_MOST_WAITS)
    return bars(events, "Backends in each wait event (mean)", ax)


def devices(result: Result, ax: Axes | None) -> Axes:
    """Operations by cause, naming the device where there are several."""
    loads = result._tree["devices"]
    iops = {
        _IO_CAUSES.get(cause, cause) + (f" ({device['name']})" if len(loads) > 1 else ""): load[
            "iops"
        ]
        for device in loads
        for cause, load in device["by_cause"].items()
    }
    return bars(_visible(pd.Series(iops, dtype=float)), "Device load (I/Os a second)", ax)
