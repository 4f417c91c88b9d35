"""The simulation of coverage calls the engine directly, so a change there can break it unseen."""

import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.slow
def test_the_simulation_of_coverage_still_runs():
    command = [sys.executable, ROOT / "benchmarks/intervals.py", "--runs", "5", "--only", "ties"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.stderr
    assert "| ties | 400 | 20% | 0.615 |" in done.stdout
    assert "| log_loss |" in done.stdout
