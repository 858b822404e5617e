"""One PostgreSQL data directory, its server and its client programs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measuring.system import RIG, Command, Document, run

LOADING_SETTINGS = {
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "maintenance_work_mem": "2GB",
    "full_page_writes": "off",
    "synchronous_commit": "off",
}


@dataclass(frozen=True)
class Cluster:
    programs: Path
    data: Path
    folder: Path
    """Holds the socket and the log, away from the emulated disks."""
    port: int = 5432

    @property
    def log(self) -> Path:
        return self.folder / f"log{self.port}"

    def client(self, program: str, *words: object) -> Command:
        return [self.programs / program, "-h", self.folder, "-p", self.port, "-Upostgres", *words]

    def administer(self, program: str, *words: object) -> None:
        run(self.programs / program, "-D", self.data, *words, user="postgres", cwd=self.folder)

    def sql(self, database: str, *statements: str) -> str:
        words = (f"-c{statement}" for statement in statements)
        return run(*self.client("psql", "-XAtq", "-vON_ERROR_STOP=1", database, *words)).strip()

    def sql_file(self, database: str, file: Path, *words: object) -> None:
        run(*self.client("psql", "-Xq", "-vON_ERROR_STOP=1", *words, "-f", file, database))

    def rows(self, database: str, query: str) -> list[Document]:
        row = "jsonb_strip_nulls(to_jsonb(t) - 'stats_reset')"
        document = self.sql(database, f"select coalesce(json_agg({row}), '[]') from ({query}) t")
        return list(json.loads(document))

    def pgbench(self, setup: Document, scripts: list[str], *words: object) -> Command:
        """`scripts` are NAME or NAME@WEIGHT, from the rig's scripts or else built into pgbench."""
        command = self.client("pgbench", "-n", "-j2", "-s", setup["scale"], *words)
        for script in scripts:
            name, _, weight = script.partition("@")
            file = RIG / f"scripts/{name}.sql"
            command += ["-f", f"{file}@{weight or 1}"] if file.exists() else ["-b", script]
        return [*command, setup["database"]]

    @contextmanager
    def running(self, settings: Document, stop: str = "fast") -> Iterator[None]:
        self.log.unlink(missing_ok=True)
        own = {"listen_addresses": "", "unix_socket_directories": self.folder, "port": self.port}
        lines = (f"{name} = '{value}'\n" for name, value in (settings | own).items())
        file = self.folder / f"settings{self.port}.conf"
        file.write_text(f"include '{self.data}/postgresql.conf'\n" + "".join(lines))
        self.administer("pg_ctl", "-l", self.log, "-o", f"--config_file={file}", "start")
        try:
            yield
        finally:
            self.administer("pg_ctl", "-m", stop, "-t", 300, "stop")
