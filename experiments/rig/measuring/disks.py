"""The data disk and the WAL disk: loop devices over slowdisk's images."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from measuring.system import Document, compiled, run

DATA, WAL = 0, 1
UNLIMITED = dict.fromkeys(("read_us", "write_us", "sigma", "iops", "mib_per_s", "burst_ms"), 0)
FIO_JOBS = {
    "read-qd1": ("randread", "8k", 1),
    "write-qd1": ("randwrite", "8k", 1),
    "read-qd64": ("randread", "8k", 64),
    "read-seq": ("read", "256k", 16),
}


class Disks:
    """Everything that this sets up is undone when `stack` closes."""

    def __init__(self, folder: Path, pool_gib: float, stack: ExitStack) -> None:
        self.images = folder / "fuse"
        self.mounts = [folder / "data", folder / "wal"]
        for path in (self.images, *self.mounts):
            path.mkdir()
        program = compiled("slowdisk", folder, "-lfuse3")
        # In its own session, so that Ctrl-C leaves it serving until the disks are unmounted.
        server = subprocess.Popen([program, self.images, str(pool_gib)], start_new_session=True)
        stack.enter_context(server)
        stack.callback(server.terminate)
        while not (self.images / "control").exists():
            if server.poll() is not None:
                raise RuntimeError("slowdisk did not start")
            time.sleep(0.1)
        self.loops: list[str] = []
        for disk in (DATA, WAL):
            self._attach(disk, stack)

    def _attach(self, disk: int, stack: ExitStack) -> None:
        image = self.images / f"disk{disk}"
        loop = run("losetup", "-f", "--show", "--direct-io=on", "-b", 4096, image).strip()
        stack.callback(run, "losetup", "-d", loop)
        self.loops.append(loop)
        self.set_queue(
            disk, write_cache="write through", max_sectors_kb=256, nr_requests=128, wbt_lat_usec=0
        )
        features = "nodiscard,lazy_itable_init=0,lazy_journal_init=0"
        run("mkfs.ext4", "-q", "-E", features, "-T", "largefile", loop)

    def _sysfs(self, disk: int) -> Path:
        return Path("/sys/block", Path(self.loops[disk]).name)

    def set_queue(self, disk: int, **values: object) -> None:
        for name, value in values.items():
            (self._sysfs(disk) / "queue" / name).write_text(str(value))

    def control(self, command: str) -> None:
        control = os.open(self.images / "control", os.O_WRONLY)
        try:
            os.write(control, command.encode())
        finally:
            os.close(control)

    @contextmanager
    def timed_as(self, data: Document, wal: Document) -> Iterator[None]:
        """Outside this block the disks have neither delays nor limits."""
        self._set_timing(data, wal)
        try:
            yield
        finally:
            self._set_timing(UNLIMITED, UNLIMITED)

    def _set_timing(self, *devices: Document) -> None:
        for disk, device in enumerate(devices):
            self.control(f"set {disk} " + " ".join(str(device[key]) for key in UNLIMITED))

    def counters(self, disk: int) -> dict[str, int]:
        field = [int(word) for word in (self._sysfs(disk) / "stat").read_text().split()]
        return {
            "reads": field[0],
            "read_kib": field[2] // 2,
            "read_wait_ms": field[3],
            "writes": field[4],
            "write_kib": field[6] // 2,
            "write_wait_ms": field[7],
        }

    @contextmanager
    def mounted(self) -> Iterator[None]:
        """Unmounting also empties the page cache."""
        with ExitStack() as stack:
            for loop, folder in zip(self.loops, self.mounts, strict=True):
                run("mount", "-o", "noatime", loop, folder)
                stack.callback(run, "umount", folder)
            yield

    def profile(self, device: Document) -> str:
        """Return fio's report. It overwrites the WAL disk, which the next `revert` restores."""
        words = ["--output-format=json", f"--filename={self.loops[WAL]}", "--size=1G", "--direct=1"]
        words += ["--ioengine=libaio", "--time_based", "--ramp_time=500ms", "--runtime=3"]
        for name, (pattern, size, depth) in FIO_JOBS.items():
            words += [f"--name={name}", "--stonewall"]
            words += [f"--rw={pattern}", f"--bs={size}", f"--iodepth={depth}"]
        with self.timed_as(UNLIMITED, device):
            return run("fio", *words)
