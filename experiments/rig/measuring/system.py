"""Running programs, and reading and limiting the host."""

import mmap
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

RIG = Path(__file__).resolve().parent.parent

Document = dict[str, Any]
Command = list[object]


def run(*command: object, user: str | None = None, cwd: Path | None = None) -> str:
    """Return what a program printed, or raise with the end of it."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, user=user, cwd=cwd
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)}: {done.stdout[-2000:]}")
    return done.stdout


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """One in which the user `postgres` can write too."""
    with tempfile.TemporaryDirectory(prefix="rig") as name:
        Path(name).chmod(0o1777)
        yield Path(name)


def compiled(name: str, folder: Path, *libraries: str) -> Path:
    """One of the rig's own programs, built in `folder` on first use."""
    program = folder / name
    if not program.exists():
        run("g++", "-std=c++20", "-O2", RIG / f"{name}.cpp", "-o", program, *libraries)
    return program


def memory_mib() -> dict[str, int]:
    rows = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return {row[0].rstrip(":"): int(row[1]) // 1024 for row in rows}


def page_cache_mib(memory: dict[str, int]) -> int:
    return memory["Active(file)"] + memory["Inactive(file)"]


def busy_cpu_seconds() -> float:
    ticks = map(int, Path("/proc/stat").read_text().split()[1:8])
    user, nice, system, _, _, irq, softirq = ticks
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


def host_facts() -> Document:
    names = ("dirty_background_ratio", "dirty_ratio", "dirty_expire_centisecs")
    settings = {name: int(Path("/proc/sys/vm", name).read_text()) for name in names}
    return {"vcpus": os.cpu_count(), "kernel": platform.release().partition("-")[0]} | settings


def available_mib() -> int:
    """MemAvailable leaves out each core's own list of free pages, which can hold a gigabyte."""
    counts = re.findall(r"^\s+count:\s+(\d+)", Path("/proc/zoneinfo").read_text(), re.MULTILINE)
    return memory_mib()["MemAvailable"] + (sum(map(int, counts)) * mmap.PAGESIZE >> 20)


def take(mib: int) -> mmap.mmap:
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE
    return mmap.mmap(-1, max(mib, 1) << 20, flags=flags)


@contextmanager
def leave_available(mib: int) -> Iterator[None]:
    """Hold all memory but `mib`, so that the kernel's own page cache is the limit."""
    with take(available_mib() - mib):
        # In a virtual machine a page's first touch is slow, and must not fall inside a case.
        take(mib - 200).close()
        yield
