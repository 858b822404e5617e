import pytest

CONF = """\
# Memory
shared_buffers 2GB        # no equals sign
Max_WAL_Size = '8GB'
checkpoint_timeout = 900
lock_timeout = 1s
primary_conninfo = 'host=a password=''hunter2'' application_name=b'
archive_command = 'cp %p /wal # hunter2'
"""
SETTINGS = {"shared_buffers": "2GB", "max_wal_size": "8GB", "checkpoint_timeout": "15min"}


def test_a_configuration_gives_settings_and_lists_the_unmodelled(imported):
    found = imported({"a.conf": CONF})
    assert found.scenario["postgres"] == {"version": 18, "lock_timeout": "1s", **SETTINGS}
    assert "not modelled: lock_timeout" in found.messages
    assert found.scenario["host"]["memory"] == "8GiB"
    assert "memory is a guess" in found.messages
    assert "hunter2" not in found.text + found.messages


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same(imported, encoding):
    saved = CONF.replace("\n", "\r\n").encode(encoding)
    assert imported({"a.conf": saved}).text == imported({"a.conf": CONF}).text


def test_a_file_pasted_from_a_web_page_gives_the_same(imported):
    pasted = CONF.replace(" ", "\N{NO-BREAK SPACE}").encode()
    assert imported({"a.conf": pasted}).text == imported({"a.conf": CONF}).text


def test_the_last_value_wins_across_includes_and_the_automatic_file(imported, tmp_path):
    (tmp_path / "conf.d").mkdir()
    (tmp_path / "conf.d/2.conf").write_text("max_wal_size = 3GB\ncommit_delay = 10\n")
    (tmp_path / "conf.d/1.conf").write_text("max_wal_size = 2GB\nmax_connections = 7\n")
    (tmp_path / "postgresql.auto.conf").write_text("max_connections = '500'\n")
    (tmp_path / "PG_VERSION").write_text("16\n")
    main = "max_wal_size = 9GB\ninclude_dir 'conf.d'\ncommit_delay = 20\ninclude_if_exists = 'x'\n"
    assert imported({"postgresql.conf": main}).scenario["postgres"] == {
        "version": 16,
        "max_wal_size": "3GB",
        "commit_delay": "20us",
        "max_connections": 500,
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("shared_buffers = 2gb", "a.conf:2: postgres.shared_buffers"),
        ("primary_conninfo = 'password=hunter2", "a.conf:2: primary_conninfo needs one value"),
        ("include 'a.conf'", "nest more than 10"),
        ("include 'absent.conf'", "is missing"),
        ("shared_buffers = {DBInstanceClassMemory/32768}", "--set host.memory"),
    ],
)
def test_a_bad_line_is_named(imported, line, cause):
    messages = imported({"a.conf": f"fsync = on\n{line}\n"}, status=2).messages
    assert cause in messages
    assert "hunter2" not in messages


def test_formulas_of_rds(imported):
    conf = (
        "shared_buffers = ${DBInstanceClassMemory/32768}\n"
        "max_connections = LEAST({DBInstanceClassMemory/9531392}, 5000)\n"
    )
    found = imported({"a.conf": conf}, "--set", "host.memory=8GiB")
    assert found.scenario["postgres"]["shared_buffers"] == "2GB"
    assert found.scenario["postgres"]["max_connections"] == 901
    assert "RDS counts a little less" in found.messages


ROWS = [
    ("name", "setting", "unit", "source"),
    ("server_version", "17.2", "", "default"),
    ("shared_buffers", "262144", "8kB", "configuration file"),
    ("max_wal_size", "512", "16MB", "configuration file"),
    ("checkpoint_timeout", "900", "s", "configuration file"),
    ("work_mem", "4096", "kB", "default"),
]
DUMPS = {
    "aligned": "db=# select name, setting, unit, source from pg_settings;\n"
    + "".join(" " + " | ".join(f"{cell:18}" for cell in row) + "\n" for row in ROWS)
    + "(5 rows)\n",
    "csv": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "expanded": "".join(
        "-[ RECORD 1 ]---\n"
        + "".join(f"{key:8}| {cell}\n" for key, cell in zip(ROWS[0], row, strict=True))
        for row in ROWS[1:]
    ),
}


@pytest.mark.parametrize("layout", DUMPS)
def test_a_dump_is_read_in_its_own_units(imported, layout):
    assert imported({"dump": DUMPS[layout]}).scenario["postgres"] == {"version": 17, **SETTINGS}


def test_other_files_are_refused_and_inputs_are_not_overwritten(imported, tmp_path):
    assert "notes: is not a snapshot" in imported({"notes": "Dear diary\n"}, status=2).messages
    assert "is empty" in imported({"notes": ""}, status=2).messages
    assert "overwrite" in imported({"a.conf": CONF}, "--output", "a.conf", status=2).messages
    assert (tmp_path / "a.conf").read_text() == CONF
