"""A real server with a small application, and captures of it."""

from contextlib import contextmanager

import pytest

from watched import Watched

SETTINGS = {"shared_buffers": "8MB", "fsync": "off", "autovacuum": "off"}


@pytest.fixture(scope="session")
def new_server(running_server, programs, command):
    @contextmanager
    def start(settings=None, schema=None):
        with running_server(SETTINGS | (settings or {})) as connection:
            server = Watched(command, programs, connection[1])
            server.sql("CREATE ROLE monitor LOGIN IN ROLE pg_monitor")
            server.sql(schema or "CREATE TABLE notes (id int PRIMARY KEY)")
            yield server

    return start
