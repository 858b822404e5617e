"""A capture stays usable, and says so, whatever the server lacks or goes through."""

import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from watched import EXTENSIONS, SERVER_USER, Capture, table_of, wait_until

SCHEMA = f"{EXTENSIONS} CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1);"
READ = "SELECT * FROM notes WHERE id = 1;"


@pytest.fixture(scope="module")
def server(new_server):
    with new_server({"pg_stat_statements.max": 100}, SCHEMA) as started:
        yield started


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file"


def reads_of_notes(snapshot):
    wanted = ("select", ["notes"])
    return sum(s["calls"] for s in snapshot["statements"] if (s["kind"], s["tables"]) == wanted)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "capture needs --output FILE"),
        (["--output=new", "--duration=0s"], "between 1s and 7d"),
        (["--output=new", "--duration=15"], "--duration: "),
        (["--output=old"], "old: already exists"),
        (["--output=missing/new"], "cannot be written"),
        (["--output=new"], "cannot read the server: "),
    ],
)
def test_bad_input_leaves_the_folder_as_it_was(pgwhatif, tmp_path, words, complaint):
    (tmp_path / "old").write_text("kept")
    done = pgwhatif("capture", "-d", f"host={tmp_path}", *words, status=2, cwd=tmp_path)
    assert complaint in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


@pytest.mark.slow
def test_interrupt_completes_the_file(server, file):
    with server.capturing(file) as process:
        server.sql(READ)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    capture = Capture(file)
    assert capture.last("end")["reason"] == "interrupted"
    assert reads_of_notes(capture.last()) == reads_of_notes(capture.all("snapshot")[0]) + 1


@pytest.mark.slow
def test_restart_resets_evictions_and_a_kill(server, file):
    def wait_for(code):
        wait_until(lambda: code in Capture(file).codes)

    with server.capturing(file):
        server.sql("".join(f"SELECT {', '.join('1' * n)};" for n in range(1, 150)))
        server.sql("SELECT pg_stat_reset()")
        wait_for("statistics_reset")
        wait_for("statements_evicted")
        server.control("-m", "fast", "restart")
        wait_for("connection_lost")
        wait_for("server_restarted")
        wait_until(lambda: len({each["started"] for each in Capture(file).all("snapshot")}) == 2)
    assert not Capture(file).all("end")
    assert Capture(file).table("notes")["bytes"] == 8192


@pytest.mark.slow
def test_a_locked_table_holds_nothing_up(server, file):
    with subprocess.Popen(server.psql(), stdin=subprocess.PIPE, text=True) as holder:
        print("BEGIN; LOCK notes;", file=holder.stdin, flush=True)
        locked = "SELECT count(*) FROM pg_locks WHERE mode = 'AccessExclusiveLock'"
        wait_until(lambda: server.sql(locked) != "0")
        assert len(server.capture(file, 1).all("snapshot")) == 2
        assert table_of(server.snapshot(), "notes")


@pytest.mark.slow
def test_a_reading_that_fails_leaves_the_others(server, file):
    capture = server.capture(file, 4, meanwhile="DROP EXTENSION pg_buffercache")
    server.sql("CREATE EXTENSION pg_buffercache")
    assert "buffers_failed" in capture.codes
    assert len(capture.all("snapshot")) == 2


@pytest.mark.slow
def test_missing_extensions_and_views(new_server, file, tmp_path):
    with new_server() as bare:
        capture = bare.capture(file, 1)
        assert {"no_pg_stat_statements", "no_pg_buffercache"} <= capture.codes
        assert capture.last()["wal_position"] > 0
        assert not capture.all("heat")
        assert bare.snapshot()["statements"] is None

        # Aurora is known by this function.
        bare.sql(f"""CREATE FUNCTION aurora_version() RETURNS int AS 'SELECT 1' LANGUAGE sql;
            CREATE EXTENSION pg_stat_statements VERSION '1.8'; {READ}""")
        capture = bare.capture(tmp_path / "second", 1)
        assert "no_pg_stat_wal" in capture.codes
        for snapshot in (capture.last(), bare.snapshot()):
            assert (snapshot["wal"], snapshot["wal_position"]) == (None, None)
            assert snapshot["statements_version"] == "1.8"
            assert reads_of_notes(snapshot) == 1


@pytest.mark.slow
def test_standby(server, file):
    standby = replace(server, folder=f"{server.folder}-standby", port=5433)
    server.administer(
        "pg_basebackup", "-d", server.conninfo("owner"), "-D", standby.folder, "-RN", "-cfast"
    )
    standby.control("-o", f"-p {standby.port} -k {standby.folder}", "start")
    try:
        capture = standby.capture(file, 3, "--plans", user="owner", meanwhile=READ)
    finally:
        standby.control("-m", "immediate", "stop")
    assert "standby" in capture.codes
    assert capture.last()["wal_position"] > 0
    assert reads_of_notes(capture.last()) == 1
    assert capture.last("plans")["plans"]


@pytest.mark.slow
def test_pgbouncer_shares_one_backend_and_finds_it_unchanged(server, file):
    program = shutil.which("pgbouncer", path="/usr/sbin:/usr/bin:/usr/local/bin")
    assert program, "needs the package pgbouncer"
    pooled = replace(server, port=6432)
    settings = Path(server.folder, "pgbouncer.ini")
    settings.write_text(
        f"[databases]\npostgres = host={server.folder} user=owner\n[pgbouncer]\nlisten_addr =\n"
        f"unix_socket_dir = {server.folder}\nlisten_port = {pooled.port}\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    state = """SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
        (SELECT count(*) FROM pg_settings WHERE source = 'session')"""
    with subprocess.Popen([program, "-q", settings], user=SERVER_USER, cwd="/") as pooler:
        try:
            wait_until(Path(server.folder, f".s.PGSQL.{pooled.port}").exists)
            before = pooled.sql(state)
            capture = pooled.capture(file, 3, "--plans", meanwhile=READ)
            assert pooled.sql(state) == before
        finally:
            pooler.kill()
    assert reads_of_notes(capture.last()) == reads_of_notes(capture.all("snapshot")[0]) + 1
    assert capture.last("plans")["plans"]
    assert not any(code.endswith(("_failed", "_lost")) for code in capture.codes)
