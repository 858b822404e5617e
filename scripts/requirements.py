"""Prints all that pyproject.toml needs for development, without building the package."""

from pathlib import Path

import tomllib

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
groups = [
    settings["project"]["dependencies"],
    *settings["project"]["optional-dependencies"].values(),
    *settings["dependency-groups"].values(),
]
print("\n".join(requirement for group in groups for requirement in group))
