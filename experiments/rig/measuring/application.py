"""A folder like those in apps/: how its database is filled, and the client that drives it."""

import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path

from measuring.cluster import Cluster
from measuring.system import Command, Document, run


@dataclass(frozen=True)
class Application:
    folder: Path
    scripts: dict[str, int]
    """The weight of each pgbench script, NAME.sql. Empty for sysbench."""
    sysbench: str
    """The test and its options."""
    jobs: dict[str, Document]

    @property
    def name(self) -> str:
        """Also that of its database."""
        return self.folder.name

    @property
    def recipe(self) -> str:
        """All that decides what the loaded database holds."""
        return self.sysbench or (self.folder / "schema.sql").read_text()

    def create(self, cluster: Cluster) -> None:
        run(*cluster.client("createdb", self.name))
        cluster.sql(self.name, "create extension pg_stat_statements")
        if self.sysbench:
            run(*self._sysbench(cluster, "prepare"))
            cluster.sql(self.name, "vacuum (freeze, analyze)")
        else:
            cluster.sql_file(self.name, self.folder / "schema.sql")

    def timed_client(
        self, cluster: Cluster, clients: int, seconds: int, *words: object, rate: int = 0
    ) -> Command:
        words += (f"--time={seconds}", f"--rate={rate}") if rate else (f"--time={seconds}",)
        if self.sysbench:
            return self._sysbench(cluster, f"--threads={clients}", *words, "run")
        return self._pgbench(cluster, f"--client={clients}", *words)

    def seeded_client(self, cluster: Cluster, transactions: int) -> Command:
        if self.sysbench:
            words = ("--rand-seed=1", "--time=0", f"--events={transactions}")
            return self._sysbench(cluster, *words, "run")
        return self._pgbench(cluster, "--random-seed=1", "-t", transactions)

    def _pgbench(self, cluster: Cluster, *words: object) -> Command:
        files = (f"-f{self.folder / name}.sql@{weight}" for name, weight in self.scripts.items())
        return cluster.client("pgbench", "-n", "-Mprepared", *files, *words, self.name)

    def _sysbench(self, cluster: Cluster, *words: object) -> Command:
        server = {"host": cluster.folder, "port": cluster.port, "user": "postgres", "db": self.name}
        options = (f"--pgsql-{key}={value}" for key, value in server.items())
        return ["sysbench", *shlex.split(self.sysbench), "--db-driver=pgsql", *options, *words]


def read_application(folder: Path) -> Application:
    file = folder / "app.toml"
    description = tomllib.loads(file.read_text())
    scripts, sysbench = description.get("scripts", {}), description.get("sysbench", "")
    if bool(scripts) == bool(sysbench):
        raise ValueError(f"{file} needs either `scripts` or `sysbench`")
    for name in [*scripts, "schema"] if scripts else []:
        if not (folder / f"{name}.sql").is_file():
            raise ValueError(f"{folder} has no {name}.sql")
    return Application(folder.resolve(), scripts, sysbench, description.get("jobs", {}))
