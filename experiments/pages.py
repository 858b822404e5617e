"""The generated parts of the pages in docs/."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. A heading that begins with `>` aligns its column to the right."""
    titles = [title.removeprefix(">") for title in header]
    rules = ["--:" if title.startswith(">") else "---" for title in header]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (titles, rules, *rows))


def rounded(number: float) -> str:
    """About three digits."""
    return f"{number:,.0f}" if abs(number) >= 99.95 else f"{number:.3g}"


def beside(measured: float, predicted: float) -> str:
    return f"{rounded(measured)} → {rounded(predicted)} ({predicted / measured - 1:+.0%})"


def fill(page: Path, parts: Mapping[str, str]) -> None:
    """Replace what stands between `<!-- begin NAME -->` and `<!-- end NAME -->`."""
    text = page.read_text("utf-8")
    for name, part in parts.items():
        found = re.search(f"<!-- begin {name} -->(.*)<!-- end {name} -->", text, re.DOTALL)
        if not found:
            raise ValueError(f"{page} has no markers for {name}")
        text = f"{text[: found.start(1)]}\n{part}\n{text[found.end(1) :]}"
    page.write_text(text, "utf-8")
