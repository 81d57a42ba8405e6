import subprocess
import sys
from pathlib import Path


def test_the_benchmark_of_reading_and_writing_runs():
    script = Path(__file__).parents[2] / "benchmarks" / "files.py"
    done = subprocess.run([sys.executable, script, "--rows", "100"], capture_output=True, text=True)
    assert "100 changed" in done.stderr
    assert "whole run" in done.stdout
