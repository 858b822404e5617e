"""Write saved results as one self-contained HTML page: python -m pgwhatif.report RESULT.h5..."""

from __future__ import annotations

import argparse
import base64
import io
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import InputError, Result, __version__, _core, _plots, _summary, compare, intervals
from ._core import format_number, format_size

__all__ = ["to_html"]

_TITLE = "PostgreSQL capacity estimate"
_NOISE = 0.03  # Smaller differences in speed get no remark.
_MOST_RELATIONS = 5
_HEADINGS = {
    "vacuum.elapsed_s": "VACUUM (s)",
    "create_index.elapsed_s": "Index build (s)",
    "backfill.elapsed_s": "Backfill (s)",
    "rewrite.elapsed_s": "Rewrite (s)",
    "decode.elapsed_s": "Decoding (s)",
    "tps": "Transactions a second",
    "latency_ms.mean": "Mean latency (ms)",
    "latency_ms.p99": "p99 latency (ms)",
    "cpu_busy_cores": "Busy cores",
    "monthly_cost_usd": "US$ a month",
    "bottleneck": "Limited by",
}
_ORIGINS = {
    "assumed": "Assumed",
    "fitted": "Fitted to measurements",
    "measured": "Measured",
    "datasheet": "From a data sheet",
    "given": "Given",
}


def _element(tag: str, text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"


def _list(items: Iterable[str], style: str) -> str:
    return f'<ul class="{style}">{"".join(_element("li", item) for item in items)}</ul>'


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]], style: str) -> str:
    head = "".join(_element("th", heading) for heading in headings)
    body = "".join(f"<tr>{''.join(_element('td', cell) for cell in row)}</tr>" for row in rows)
    return f'<div class="scroll"><table class="{style}"><tr>{head}</tr>{body}</table></div>'


def _details(summary: str, html: str) -> str:
    return f"<details>{_element('summary', summary)}{html}</details>"


def _image(drawing: Figure | Axes, description: str, style: str = "") -> str:
    figure = drawing if isinstance(drawing, Figure) else drawing.figure
    assert isinstance(figure, Figure)
    svg = io.BytesIO()
    with plt.rc_context({"svg.hashsalt": "pgwhatif"}):  # The same results give the same page.
        figure.savefig(svg, format="svg", metadata={"Date": None})
    plt.close(figure)
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return f'<img class="{style}" alt="{escape(description)}" src="{source}">'


def _cell(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return "–" if math.isnan(value) else format_number(value)


def _verdict(label: str, result: Result, first: Result) -> str:
    sentence = f"{label}: {_summary.headline(result)}."
    speedup = _summary.speedup(result, first)
    if math.isnan(speedup) or abs(speedup - 1) < _NOISE:
        return sentence
    return f"{sentence} That is {format_number(speedup)} times the rate of the first."


def _ranges(results: Mapping[str, Result]) -> Iterable[str]:
    frames = {label: intervals(result).reindex([*_HEADINGS]) for label, result in results.items()}
    found = pd.concat(frames).dropna(subset="predicted")
    spans = found["low"].map(format_number) + " to " + found["high"].map(format_number)
    table = spans.unstack(sort=False).fillna("–").rename(columns=_HEADINGS)
    yield _table(["90% range", *table.columns], table.itertuples(), "ranges")
    if found["model_low"].isna().any():
        yield "<p>Some ranges leave out the model's own error, which has not been measured.</p>"


def _figures(results: Mapping[str, Result]) -> pd.DataFrame:
    table = compare(results, progress=False)
    costs = [result.scenario.monthly_cost_usd for result in results.values()]
    if any(costs):
        table["monthly_cost_usd"] = pd.Series(costs, index=table.index, dtype=float)
    return table[[key for key in _HEADINGS if key in table]].rename(columns=_HEADINGS)


def _single_answer(label: str, result: Result) -> Iterable[str]:
    storage = _summary.set_up(result.scenario)["Storage"]
    yield _element("p", f"On {storage}: {_summary.headline(result)}.", "lead")
    tiles = (
        f"<div>{_element('b', _cell(value))}{_element('span', str(heading))}</div>"
        for heading, value in _figures({label: result}).iloc[0].drop("Limited by").items()
    )
    yield f'<div class="tiles">{"".join(tiles)}</div>'
    yield from _findings(result)


def _joint_answer(results: Mapping[str, Result]) -> Iterable[str]:
    first = next(iter(results.values()))
    yield _list((_verdict(*each, first) for each in results.items()), "lead")
    table = _figures(results)
    rows = (map(_cell, row) for row in table.itertuples())
    yield _table(["Scenario", *table.columns], rows, "figures")
    for heading in table.columns.intersection([table.columns[0], _HEADINGS["latency_ms.p99"]]):
        yield _image(_plots.bars(table[heading].dropna(), heading), f"{heading}, by scenario")


def _findings(result: Result) -> Iterable[str]:
    yield _element("p", result.bottleneck["summary"])
    if facts := _summary.beside_the_headline(result):
        yield _table([], facts.items(), "facts")
    if symptoms := result.symptoms:
        yield _list((f"{name.capitalize()}: {why}" for name, why in symptoms.items()), "symptoms")
    if count := len(result.warnings):
        yield f'<p><a href="#warnings">Warnings that qualify this result: {count}.</a></p>'


def _plots_of(result: Result) -> Iterable[str]:
    yield _image(result.plot(), "The run over time, with checkpoints shaded")
    plots = {"Device load by cause": result.plot_devices}
    if result.transactions:
        plots = {
            "Where a transaction's time goes": result.plot_time_split,
            "Latency distribution": result.plot_latency,
            "Backends by wait event": result.plot_waits,
        } | plots
    for description, plot in plots.items():
        _, ax = plt.subplots(figsize=(4.6, 2.7), layout="constrained")
        yield _image(plot(ax), description, "half")


def _most_read(result: Result) -> Iterable[str]:
    read = result.relations.query("buffer_reads > 0")
    rows = [
        (table, name or kind, format_size(size), f"{reads:,.0f}")
        for _, table, kind, name, size, reads in read.nlargest(
            _MOST_RELATIONS, "buffer_reads"
        ).itertuples()
    ]
    if rows:
        yield _table(
            ["Most read into shared buffers", "Relation", "Size", "Pages"], rows, "figures"
        )


def _assumptions(result: Result) -> Iterable[str]:
    scenario = result.scenario
    yield _element("p", scenario.description)
    yield _table([], _summary.set_up(scenario).items(), "facts")
    parameters = scenario.parameters
    for origin, title in _ORIGINS.items():
        chosen = parameters[parameters["origin"] == origin]
        rows = [(key, str(value), source) for key, value, _, source in chosen.itertuples()]
        if not rows:
            continue
        table = _table([title, "Value", "Source"], rows, "parameters")
        yield table if origin == "assumed" else _details(f"{title} ({len(rows)})", table)
    yield _details("The full report", _element("pre", str(result)))
    yield _details("The scenario file, to run it again", _element("pre", scenario.to_toml()))


def _warnings(results: Mapping[str, Result]) -> str:
    texts = [
        f"{label}: {warning}" if len(results) > 1 else warning
        for label, result in results.items()
        for warning in result.warnings
    ]
    return _list(texts, "warnings") if texts else "<p>None.</p>"


def _body(results: Mapping[str, Result], ranges: bool) -> Iterable[str]:
    several = len(results) > 1
    yield '<section class="answer"><h2>The answer</h2>'
    yield from _joint_answer(results) if several else _single_answer(*next(iter(results.items())))
    if ranges:
        yield from _ranges(results)
    yield "</section><h2>What happens</h2>"
    for label, result in results.items():
        if several:
            yield _element("h3", label)
            yield from _findings(result)
        yield from _plots_of(result)
        yield from _most_read(result)
    yield "<h2>Assumptions</h2>"
    for label, result in results.items():
        if several:
            yield _element("h3", label)
        yield from _assumptions(result)
    yield f'<h2 id="warnings">Warnings</h2>{_warnings(results)}'


def to_html(
    results: Sequence[Result] | Mapping[str, Result], title: str = _TITLE, *, ranges: bool = False
) -> str:
    """Return the page, with later results set against the first. A mapping gives their labels.

    `ranges` adds 90% ranges, for which each scenario is run several more times.
    """
    if not results:
        raise InputError("a report needs at least one result")
    if not isinstance(results, Mapping):
        labels = _summary.labels([result.scenario for result in results])
        results = dict(zip(labels, results, strict=True))
    body = "\n".join(_body(results, ranges))
    subject = next(iter(results)) if len(results) == 1 else f"{len(results)} scenarios"
    note = f"{subject}. Simulated with pgwhatif {__version__}: estimates, not measurements."
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{_element("title", title)}
<style>{files("pgwhatif").joinpath("report.css").read_text()}</style>
<header>{_element("h1", title)}{_element("p", note)}</header>
<main>{body}</main>
</html>
"""


def _labelled(results: list[Result], paths: list[Path]) -> list[Result] | dict[str, Result]:
    """Where scenarios share a name, their files' names tell them apart best."""
    names = {result.scenario.name for result in results}
    stems = [os.fsencode(path.stem).decode(errors="replace") for path in paths]
    if len(names) < len(set(stems)) == len(results):
        return dict(zip(stems, results, strict=True))
    return results


def _main() -> int:
    parser = argparse.ArgumentParser(prog="python -m pgwhatif.report", description=__doc__)
    parser.add_argument("results", nargs="+", metavar="RESULT.h5", type=Path)
    parser.add_argument("-o", "--output", default="report.html", help="default: %(default)s")
    parser.add_argument("--title", default=_TITLE)
    parser.add_argument("--intervals", action="store_true", help="run more to add 90%% ranges")
    arguments = parser.parse_args()
    plt.switch_backend("svg")
    try:
        results = [Result.load(path) for path in arguments.results]
        output = Path(arguments.output)
        if output.exists() and any(map(output.samefile, arguments.results)):
            raise InputError(f"{output}: the page would overwrite one of its results")
        page = to_html(
            _labelled(results, arguments.results), arguments.title, ranges=arguments.intervals
        )
        _core.write_file(os.fsencode(output), page)
    except (InputError, OSError) as error:
        print(f"pgwhatif.report: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    print(f"Wrote {output}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(_main())
