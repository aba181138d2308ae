"""The speed-up of a simulation study on several cores, as a whole command.

    python benchmarks/parallel.py [WORKERS] [REPLICATIONS]

Each run starts afresh and includes start-up and plots. The target on two quiet cores is 1.7x.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPEC = """
format = 2
replications = {replications}

[design]
n_people = [1000, 4000]
impact = [0.0, 0.5]
biased = 4

[analyze]

[dif]
method = ["mh", "logistic"]
"""


def simulate(folder, replications, workers):
    """The seconds that the command takes, and its table."""
    spec, out = folder / "study.toml", Path(tempfile.mkdtemp(dir=folder))
    spec.write_text(SPEC.format(replications=replications))
    command = ["itemfair", "simulate", spec, "--out", out, "--workers", str(workers)]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, (out / "rates.csv").read_bytes()


def main(workers=2, replications=200):
    with tempfile.TemporaryDirectory() as scratch:
        simulate(Path(scratch), 2, 1)  # Compiles the kernels.
        alone, expected = simulate(Path(scratch), replications, 1)
        shared, table = simulate(Path(scratch), replications, workers)
    if table != expected:
        sys.exit("The tables differ.")
    print(f"4 cells x {replications} replications x 3 methods, with identical tables")
    print(f"1 worker {alone:.1f} s, {workers} workers {shared:.1f} s: {alone / shared:.2f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
