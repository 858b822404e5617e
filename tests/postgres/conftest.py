from contextlib import ExitStack

import pytest

from side_by_side import Real, SideBySide, Simulated

SETTINGS = {"shared_buffers": "128MB", "autovacuum": "off", "checkpoint_timeout": "1h"}
# The model has no JIT or parallel query, and waiting for the disk changes no count.
REAL_SETTINGS = {"jit": "off", "max_parallel_workers_per_gather": 0, "fsync": "off"}


@pytest.fixture
def load(running_server, programs, pgwhatif, tmp_path):
    """Gives a server and a scenario the same tables and settings.

    `without` names the planner's methods to turn off, so that the plan is the one under test.
    """
    with ExitStack() as stack:

        def start(*tables, without=(), **settings):
            settings = SETTINGS | settings
            planner = {f"enable_{method}": "off" for method in without}
            connection = stack.enter_context(running_server(settings | REAL_SETTINGS | planner))
            real = Real(programs, connection, tmp_path)
            real.load(table.sql for table in tables)
            described = [table.described for table in tables]
            simulated = Simulated(pgwhatif, tmp_path, real.build() | settings, described)
            return SideBySide(real, simulated)

        yield start
