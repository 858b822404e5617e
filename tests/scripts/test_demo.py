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
        ("VACUUM, s", ["964", "366"], [15, 15]),
    ]:
        cells = re.search(rf"^{label}  (.*)", text, re.MULTILINE)[1].split()
        assert cells[1::3] == published
        for difference, bound in zip(cells[2::3], bounds, strict=True):
            assert abs(float(difference.rstrip("%"))) <= bound
    assumed, fitted = text.split("Assumed inputs")[1].split("Fitted inputs")
    assert "postgres.max_wal_size" in assumed
    assert "host.cpu" in fitted
