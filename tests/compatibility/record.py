"""Has a release write its files, and lists the names that it offers. See README.md."""

import inspect
import json
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pgwhatif as pg

STORED = Path(__file__).parent / "cc780bd"
SWEEP = "sweep shop.toml --vary workload.clients=1,2 --replications 2 --journal sweep.journal"
QUESTIONS = [
    "run replicated.toml",
    "run shop.toml --set measure=vacuum --set start.dead_rows.count=1000",
    "run calibrated.toml --intervals --threads 1 --memory 1GiB",
    "compare shop.toml --with workload.clients=2",
    "calibrate shop.toml observations.toml --fit storage.data.iops=500..1500",
    "plan shop.toml --tps 20 --headroom 20% --p99 1s --instances blade --devices san --count 1",
    "plan shop.toml --max-rate --p99 1s",
    "plan shop.toml --tps 20 --growth 1% --months 1",
    "plan shop.toml --advise",
    "list devices --catalog catalog.toml",
    "show shop.toml --all",
]
# What these hold depends on the course of the run.
OPEN_ENDED = {"mean_backends_by_wait", "by_cause", "limits", "symptoms", "checkpoints", "runs"}


def json_paths(value, path=""):
    """The path of every key, with `[]` for any item of a list."""
    if isinstance(value, list):
        return {found for item in value for found in json_paths(item, f"{path}[]")}
    found = {path}
    if isinstance(value, dict) and path.rpartition(".")[2] not in OPEN_ENDED:
        for key, member in value.items():
            found |= {f"{path}.{key}"} if key in OPEN_ENDED else json_paths(member, f"{path}.{key}")
    return found


def command_names(ask):
    """`ask` runs the command with the given words, and returns what it printed."""
    verbs = re.findall(r"^  (\S+)", ask("--help").split("Verbs:")[1].split("\n\n")[0], re.MULTILINE)
    names = {verb: re.findall(r"^  (--\S+)", ask(f"{verb} --help"), re.MULTILINE) for verb in verbs}
    items = json.loads(ask("list --json")) + json.loads(ask("list parameters --json"))
    for item in items:
        names.setdefault(f"list {item['kind']}", []).append(item["name"])
    return names


def python_names():
    """The members of each class, and the parameters of each function and method."""
    names = {}
    pending = [(name, getattr(pg, name)) for name in pg.__all__]
    for name, value in pending:
        names[name] = list(inspect.signature(value).parameters) if inspect.isfunction(value) else []
        if inspect.isclass(value) and not issubclass(value, Exception):
            public = [(key, each) for key, each in inspect.getmembers(value) if key[0] != "_"]
            pending += [(f"{name}.{key}", member) for key, member in public]
    return names


def cpp_members(include):
    """The members of each struct and enumeration, in order."""
    members = {}
    for header in sorted(include.rglob("*.hpp")):
        text = re.sub("//.*", "", header.read_text())
        for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", text, re.MULTILINE | re.DOTALL):
            members[name] = re.findall(r"^  [^=(\n]*? (\w+)(?: =|\{|;)", body, re.MULTILINE)
        for name, body in re.findall(r"^enum class (\w+)[^{]*\{(.*?)\}", text, re.M | re.S):
            members[name] = re.findall(r"\w+", body)
    return members


def store_files(ask, folder):
    ask("run replicated.toml --output result.h5")
    (folder / "complete.toml").write_text(ask("show shop.toml --toml"))
    ask("calibrate shop.toml observations.toml --fit storage.data.iops --output calibrated.toml")
    ask(f"{SWEEP} --output sweep.csv")
    (folder / "result.pickle").write_bytes(pickle.dumps(pg.Result.load(folder / "result.h5")))
    (folder / "result.json").write_text(ask("show result.h5 --json"))


def record(prefix, folder):
    def ask(words):
        command = [prefix / "bin/pgwhatif", *words.split()]
        return subprocess.check_output(command, cwd=folder, text=True)

    store_files(ask, folder)
    names = {
        "command": command_names(ask),
        "json": {each: sorted(json_paths(json.loads(ask(f"{each} --json")))) for each in QUESTIONS},
        "python": python_names(),
        "c++": cpp_members(prefix / "include"),
    }
    lines = (json.dumps([kind, *entry]) for kind in names for entry in names[kind].items())
    (folder / "names.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    # Files name their catalog by its whole path, which like a colleague's will not exist here.
    with tempfile.TemporaryDirectory(prefix="shop-") as scratch:
        shutil.copytree(STORED, scratch, dirs_exist_ok=True)
        Path(scratch, "sweep.journal").unlink(missing_ok=True)
        record(Path(sys.argv[1]).resolve(), Path(scratch))
        shutil.copytree(scratch, STORED, dirs_exist_ok=True)
