"""Runs the same work on a real server and in the simulator, and reads the same counters of both.

Scenarios are written from the schema and the data, and never fitted to the outcome. The model
counts no buffers of catalogs, sequences or the free space map, nor of the visibility map on writes.
So tests compare buffers on reads, and WAL and sizes on writes.
"""

import json
import subprocess
import time
from dataclasses import dataclass

RESET = """select pg_stat_statements_reset(), pg_stat_reset(), pg_stat_reset_shared('wal')"""
COUNTERS = """select to_json(counters) from (
    select sum(shared_blks_hit + shared_blks_read) buffers, sum(shared_blks_read) buffer_reads,
        sum(temp_blks_written) * 8192 temp_bytes,
        (select wal_bytes from pg_stat_wal), (select wal_fpi images from pg_stat_wal),
        (select sum(xact_rollback) rollbacks from pg_stat_database where datname = 'postgres')
    from pg_stat_statements where query !~ 'pg_stat') counters"""
SIZES = """with own as (
        select oid, reltoastrelid toast, coalesce(pg_partition_root(oid), oid)::regclass::text name
        from pg_class where relnamespace = 'public'::regnamespace),
    parts as (
        select name, oid from own
        union all select name || ' toast', toast from own where toast <> 0
        union all select name || ' toast index', indexrelid
            from own join pg_index on indrelid = toast)
    select json_object_agg(name, bytes)
    from (select name, sum(pg_relation_size(oid)) bytes from parts group by name) sizes"""
HOT_SHARES = """select json_object_agg(relname, n_tup_hot_upd::float / greatest(n_tup_upd, 1))
    from pg_stat_user_tables"""
OTHER_CLIENTS = """select count(*) from pg_stat_activity
    where backend_type = 'client backend' and pid <> pg_backend_pid()"""


@dataclass(frozen=True)
class Table:
    sql: str
    described: dict
    """Its entry in `dataset.tables`."""


@dataclass(frozen=True)
class Work:
    script: str
    """For pgbench."""
    operations: list


@dataclass(frozen=True)
class Counters:
    """Totals over a run, and sizes at its end."""

    buffers: float
    buffer_reads: float
    temp_bytes: float
    wal_bytes: float
    images: float
    rollbacks: int
    sizes: dict
    """Bytes by name, with "TABLE toast" and "TABLE toast index"."""
    hot_shares: dict


class Real:
    def __init__(self, programs, connection, folder):
        self.programs, self.folder = programs, folder
        self.connection = [*connection, "-U", "owner"]
        self.scripts = 0

    def sql(self, text):
        psql = [self.programs / "psql", *self.connection, "-XAtq", "-vON_ERROR_STOP=1", "postgres"]
        return subprocess.check_output(psql, input=text, text=True, timeout=300).strip()

    def load(self, statements):
        self.sql("create extension pg_stat_statements; select setseed(0.5);" + ";".join(statements))
        # The second VACUUM freezes what ANALYZE wrote, which readers would otherwise log.
        self.sql("vacuum (freeze, analyze); vacuum (freeze); checkpoint")

    def build(self):
        """The scenario's settings that depend on how the server was built and initialised."""
        version = int(self.sql("show server_version_num")) // 10_000
        return {"version": version, "data_checksums": self.sql("show data_checksums")}

    def start(self, script, *options):
        """Starts pgbench, with a seed that differs from those of earlier scripts."""
        self.scripts += 1
        file = self.folder / f"script{self.scripts}.sql"
        file.write_text("\n".join(line.strip() for line in script.splitlines()))
        options = ["-n", "-Mprepared", f"--random-seed={self.scripts}", "-f", file, *options]
        command = [self.programs / "pgbench", *self.connection, *options, "postgres"]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)

    def finish(self, *clients):
        assert not any([client.wait(timeout=300) for client in clients])  # noqa: C419
        # A backend reports its last counters as it exits, which is after its client has.
        while self.sql(OTHER_CLIENTS) != "0":
            time.sleep(0.01)

    def run(self, script, transactions, clients=1):
        self.finish(self.start(script, f"-c{clients}", f"-t{transactions // clients}"))

    def reset(self):
        self.sql(RESET)

    def counters(self):
        totals, sizes, hot = (json.loads(self.sql(each)) for each in (COUNTERS, SIZES, HOT_SHARES))
        totals = {name: total or 0 for name, total in totals.items()}
        return Counters(**totals, sizes=sizes, hot_shares=hot)


def to_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {to_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    return json.dumps(value)


def clients_of(work, **options):
    """The keys that the workload, a pool and a warm-up have alike."""
    transactions = [{"name": "work", "operations": work.operations}]
    return {"clients": 1, "protocol": "prepared", "transactions": transactions, **options}


class Simulated:
    def __init__(self, pgwhatif, folder, settings, tables):
        self.pgwhatif, self.file = pgwhatif, folder / "scenario.toml"
        self.scenario = {
            "postgres": settings,
            "dataset": {"pgbench_scale": 0, "tables": tables},
            "start": {"cache": "warm", "table": "fresh"},
        }

    def result(self, work, **workload):
        sections = self.scenario | {"workload": clients_of(work, **workload)}
        self.file.write_text("".join(f"{key} = {to_toml(v)}\n" for key, v in sections.items()))
        return json.loads(self.pgwhatif("run", self.file, "--json").stdout)

    def run(self, work, transactions, **workload):
        result = self.result(work, total_transactions=transactions, **workload)
        each = {name: mean * transactions for name, mean in result["per_transaction"].items()}
        return Counters(
            buffers=each["buffer_hits"] + each["buffer_reads"],
            buffer_reads=each["buffer_reads"],
            temp_bytes=each["temp_bytes"],
            wal_bytes=each["wal_bytes"],
            images=each["full_page_images"],
            rollbacks=result["rollbacks"],
            sizes=sizes_of(result),
            hot_shares={table["name"]: table["hot_update_ratio"] for table in result["tables"]},
        )


def sizes_of(result):
    def name(relation):
        names = {"heap": relation["table"], "index": relation["name"]}
        return names.get(relation["kind"], f"{relation['table']} {relation['kind']}")

    return {name(relation): relation["bytes"] for relation in result["relations"]}


@dataclass(frozen=True)
class SideBySide:
    real: Real
    simulated: Simulated

    def prepare(self, work, transactions):
        """Work that comes before the counted run."""
        self.real.run(work.script, transactions)
        warm_up = clients_of(work, total_transactions=transactions)
        self.simulated.scenario["start"]["warm_up"] = warm_up

    def run(self, work, transactions, clients=1):
        """Returns the real counters and the simulated ones."""
        self.real.reset()
        self.real.run(work.script, transactions, clients)
        return self.real.counters(), self.simulated.run(work, transactions, clients=clients)

    def sizes(self):
        """Returns the real sizes as loaded and the simulated ones."""
        real, simulated = self.run(Work("select 1;", [{"kind": "compute"}]), 1)
        return real.sizes, simulated.sizes
