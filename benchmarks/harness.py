"""Time itemfair beside its peers, in one run on one machine.

Peers run in their own processes. `ITEMFAIR_RSCRIPT` names the Rscript that has the R peers, and
`ITEMFAIR_PEER_PYTHON` the Python that has the others. A peer that is missing is skipped.
"""

import os
import statistics
import subprocess
import sys
import time


def time_call(call, *, repeats=5):
    """Median seconds of `call`, after one run that compiles and warms it."""
    call()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def time_r(code, *arguments):
    """Run R code that prints its own seconds last. `commandArgs(TRUE)` holds the arguments."""
    return _time_peer([os.environ.get("ITEMFAIR_RSCRIPT", "Rscript"), "-e", code, *arguments])


def time_whole_r(code, *arguments):
    """Seconds for the whole R process, start-up included."""
    start = time.perf_counter()
    ran = time_r(code, *arguments) is not None
    return time.perf_counter() - start if ran else None


def time_python(code, *arguments):
    """Run Python code that prints its own seconds last. `sys.argv[1:]` holds the arguments."""
    python = os.environ.get("ITEMFAIR_PEER_PYTHON", sys.executable)
    return _time_peer([python, "-c", code, *arguments])


def report(job, ours, peers):
    """Print one line for each peer that ran: its seconds, ours, and their ratio."""
    print(f"{job}: itemfair {ours:.4g} s")
    for name, seconds in peers.items():
        outcome = "skipped" if seconds is None else f"{seconds:.4g} s, {seconds / ours:.1f}x"
        print(f"    {name}: {outcome}", flush=True)


def _time_peer(command):
    try:
        run = subprocess.run([*map(str, command)], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        reason = (getattr(error, "stderr", "") or str(error)).strip().splitlines()[-2:]
        print("    a peer did not run:", *reason, file=sys.stderr)
        return None
    return float(run.stdout.split()[-1])
