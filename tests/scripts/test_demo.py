import re
import subprocess
import sys
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[2] / "experiments/posette/demo.py"


@pytest.mark.slow
def test_the_demo_sets_simulated_beside_published_figures():
    text = subprocess.run([sys.executable, DEMO], capture_output=True, text=True, check=True).stdout
    for label, published, bounds in [
        ("TPS", ["1,734", "16,030"], [5, 10]),
        ("Busy cores", ["1.05", "9.39"], [15, 15]),
        ("VACUUM, s", ["964", "366"], [15, 15]),
        ("Draining a logical slot, s", ["238", "139"], [15, 15]),
        ("- page reads", ["19", "0.3"], [25, 50]),
        ("One WAL flush, ms", ["11", "1.5"], [25, 50]),
        ("Backends in IO:DataFileRead", ["29", "9"], [17, 50]),
    ]:
        cells = re.search(rf"^{label}  (.*)", text, re.MULTILINE)[1].split()
        assert cells[1::3] == published
        for difference, bound in zip(cells[2::3], bounds, strict=True):
            assert abs(float(difference.rstrip("%"))) <= bound
    assumed, fitted = text.split("Assumed inputs")[1].split("Fitted inputs")
    assert "postgres.max_wal_size" in assumed
    assert "host.cpu" in fitted
