"""Recording a live server."""

import os
from datetime import timedelta

from . import _core, _values
from ._progress import Progress, reporter
from ._scenario import StrPath


def capture(
    output: StrPath,
    connection: str = "",
    *,
    duration: str | timedelta = "15min",
    plans: bool = False,
    progress: Progress = True,
) -> list[dict[str, str]]:
    """Watch a live server, and write the new file `output` for `import_files`.

    `connection` is a database name, connection string or URI, and libpq's variables and files
    apply. `plans` adds the shapes of generic plans. Returns the `code`, `key` and `text` of each
    notice. An interrupt ends the capture early and leaves a usable file.
    """
    length = _values.setting_text("duration", duration)
    with reporter(progress, "capture") as report:
        notices = _core.capture(os.fsencode(output), connection, length, plans, report)
    return [{"code": code, "key": key, "text": text} for code, key, text in notices]
