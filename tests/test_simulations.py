"""The simulation of coverage calls the engine directly, so a change there can break it unseen."""

import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.slow
def test_the_intervals_cover_with_tied_scores():
    command = [sys.executable, ROOT / "benchmarks/intervals.py", "--runs", "60", "--only", "ties"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.stderr
    [row] = [line for line in done.stdout.splitlines() if line.startswith("| ties | 400 | 20% | 0.615 |")]
    coverages = [float(cell.split()[0].rstrip("%")) for cell in row.split("|")[5:8:2]]
    assert all(85 <= coverage <= 100 for coverage in coverages), row
