"""Streaming standbys on the primary's host and disk, each behind its own relay."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from measuring.cluster import Cluster
from measuring.system import Document, compiled, run


def clone(primary: Cluster, count: int) -> list[Cluster]:
    """Copy a primary that is shut down."""
    standbys = [
        replace(primary, data=primary.data.with_name(f"standby{n}"), port=primary.port + n)
        for n in range(1, count + 1)
    ]
    for standby in standbys:
        run("cp", "-a", "--sparse=never", primary.data, standby.data)
        (standby.data / "standby.signal").touch()
    run("sync", "-f", primary.data)
    return standbys


@contextmanager
def relay(primary: Cluster, round_trip_us: int) -> Iterator[int]:
    """Yield a port on 127.0.0.1 that leads to the primary."""
    socket = primary.folder / f".s.PGSQL.{primary.port}"
    command: list[Path | str] = [compiled("relay", primary.folder), socket, str(round_trip_us // 2)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield int(process.stdout.readline())
        finally:
            process.terminate()


def round_trip_us(primary: Cluster, port: int) -> int:
    """Time empty queries through a relay, which adds a little to its set delay."""
    script = primary.folder / "empty.sql"
    script.write_text(";\n")
    words = ("-h127.0.0.1", "-p", port, "-n", "-t50", "-f", script, "postgres")
    report = run(*primary.client("pgbench", *words))
    return round(float(re.findall(r"latency average = ([\d.]+) ms", report)[0]) * 1000)


def await_streaming(primary: Cluster, count: int) -> None:
    query = "select count(*) from pg_stat_replication where state = 'streaming'"
    for _ in range(300):
        if int(primary.sql("postgres", query)) == count:
            return
        time.sleep(0.1)
    raise RuntimeError("the standbys did not start streaming")


@contextmanager
def streaming(primary: Cluster, standbys: list[Cluster], setup: Document) -> Iterator[None]:
    """Also records each link's idle `round_trip_us` in the set-up."""
    with ExitStack() as stack:
        for standby, link in zip(standbys, setup.get("standbys", []), strict=True):
            port = stack.enter_context(relay(primary, link["delay_us"]))
            link["round_trip_us"] = round_trip_us(primary, port)
            source = f"host=127.0.0.1 port={port} user=postgres application_name={link['name']}"
            settings = setup["settings"] | {"primary_conninfo": source}
            stack.enter_context(standby.running(settings, stop="immediate"))
        await_streaming(primary, len(standbys))
        yield
