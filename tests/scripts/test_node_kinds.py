"""A kind of node that one of its readers does not know must not compile."""

import shutil
import subprocess
from pathlib import Path

import pytest

LIBRARY = Path(__file__).resolve().parents[2] / "lib"
DEMAND = "inline Demand demand_of(const Novel&, const TableShape&) { return {}; }\n"
VISIT = "  Task<> visit(const Node&, const Novel&, std::int64_t) { return {}; }\n"
READERS = ("access/mix.cpp", "workload/clients.cpp", "simulation/cache_start.cpp")


def insert_before(file, marker, text):
    source = file.read_text()
    assert source.count(marker) == 1
    file.write_text(source.replace(marker, text + marker))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("demand", "visit", "failing"),
    [("", VISIT, READERS[:1]), (DEMAND, "", READERS[1:])],
    ids=["no demand", "no accesses"],
)
def test_a_new_kind_needs_two_files(tmp_path, demand, visit, failing):
    sources = shutil.copytree(LIBRARY / "src", tmp_path / "src")
    statement = sources / "access/statement.hpp"
    insert_before(statement, "using Access = ", "struct Novel {};\n" + demand)
    insert_before(statement, "Compute>;", "Novel, ")
    insert_before(
        sources / "workload/walk.hpp", "  static constexpr std::int64_t kMostTables", visit
    )

    def compiles(reader):
        command = ["g++", "-std=c++20", "-fsyntax-only", f"-I{LIBRARY}/include", f"-I{sources}"]
        done = subprocess.run([*command, sources / reader], capture_output=True, text=True)
        assert done.returncode == 0 or "Novel" in done.stderr
        return done.returncode == 0

    assert tuple(reader for reader in READERS if not compiles(reader)) == failing
