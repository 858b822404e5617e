"""Python values as the text that scenario files and `--set` take."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._errors import InputError


def _as_text(value: object) -> str | None:
    """The text of a value that TOML would put in quotes."""
    if value is None:
        return "none"
    if isinstance(value, np.timedelta64):
        return f"{value / np.timedelta64(1, 'us')}us"
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return None


def _quoted(text: str) -> str:
    # JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _literal(key: str, value: object) -> str:
    if (text := _as_text(value)) is not None:
        return _quoted(text)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(_assignments(value)) + "}"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return "[" + ", ".join(_literal(key, item) for item in value) + "]"
    raise InputError(f"{key}: a scenario cannot hold a value of type {type(value).__name__}")


def _assignments(table: Mapping[str, Any]) -> Iterator[str]:
    return (f"{_quoted(str(key))} = {_literal(key, value)}" for key, value in table.items())


def to_toml(table: Mapping[str, Any]) -> str:
    """A whole document, with a line for each top-level key."""
    return "\n".join(_assignments(table))


def setting_text(key: str, value: object) -> str:
    """What follows `key=` in `--set`."""
    text = _as_text(value)
    return _literal(key, value) if text is None else text


def overrides(changes: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Keys and values for the extension."""
    return [(key, setting_text(key, value)) for key, value in changes.items()]
