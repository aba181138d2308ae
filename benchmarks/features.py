"""Seconds and peak memory of every feature, through the library and the command line.

Each job runs in a process of its own on a simulated CSV file. The library's time is that of the
one call; the command's is the whole process, reading and report included. Memory includes reading.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import itemfair
from itemfair.detection.methods import METHODS
from itemfair.matching.options import METHODS as BALANCING

SIZES = (1_000, 100_000, 1_000_000)
ROLES = {"items": "Q*", "group": "group", "focal": "focal", "covariates": "x*"}
JOBS = [
    ("load", {}),
    *(("match", {"balance": name}) for name in BALANCING),
    *(("calibrate", {"model": name}) for name in ("2pl", "3pl")),
    *(("analyze", {"procedure": name}) for name in ("latent", "wu2017")),
    *(("dif", {"method": name}) for name in METHODS),
]
AWKWARD_FILES = {
    "5% blanks": {},
    "booklets": {"booklets": 8},
    "5 categories": {"categories": 5},
    "200 items": {"n_items": 200},
    "tied scores": {"covariates": 3, "categorical": True},
    "guessing": {"guessing": 0.2},
}
AWKWARD_JOBS = [("analyze", {}), ("dif", {"method": "mh"}), ("dif", {"method": "logistic"})]

ONE_CALL = """
import json, sys, time, itemfair
small, path, verb, options, roles = *sys.argv[1:4], *map(json.loads, sys.argv[4:])
for file in (small, path):
    start = time.perf_counter()
    study = itemfair.load(file, **roles)
    if verb != "load":
        start = time.perf_counter()
        try:
            getattr(itemfair, verb)(study, **options)
        except itemfair.InputError:
            sys.exit(2)
print(time.perf_counter() - start)
"""


def write_file(folder, name, n_people):
    design = {"n_items": 40, "biased": 0.1, "confounded": 0.1, "impact": 0.3, "seed": n_people}
    frame = itemfair.simulate(n_people, **design | AWKWARD_FILES.get(name, {})).to_frame()
    if name == "5% blanks":
        rng = np.random.default_rng(0)
        frame = frame.with_columns(
            pl.when(pl.Series(rng.random(n_people) > 0.05)).then(item).alias(item)
            for item in frame.select("^Q.*$").columns
        )
    frame.write_csv(path := Path(folder, f"{name}-{n_people}.csv"), float_precision=4)
    return path


def measure(arguments, *, prints_seconds):
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, *map(str, arguments)], **pipes) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        return "refused" if os.waitstatus_to_exitcode(status) == 2 else "FAILED"
    seconds = float(printed) if prints_seconds else time.perf_counter() - start
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return f"{seconds:.3g} s, {gigabytes:.1f} GB"


def row(verb, options, small, paths, out):
    library = [verb, json.dumps(options), json.dumps(ROLES)]
    flags = [f"--{name}={value}" for name, value in (ROLES | options).items()]
    cells = [measure(["-c", ONE_CALL, small, p, *library], prints_seconds=True) for p in paths]
    for path in paths:
        command = ["-m", "itemfair", verb, path, *flags, "--out", out]
        cells.append(measure(command, prints_seconds=False) if verb in ("analyze", "dif") else "")
    return [" ".join([verb, *options.values()]), *cells]


def print_row(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def speed(sizes=SIZES):
    # Files are written in other processes: a child's peak memory starts from its parent's.
    def file(name, n_people):
        subprocess.run([sys.executable, __file__, folder, name, str(n_people)], check=True)
        return Path(folder, f"{name}-{n_people}.csv")

    with tempfile.TemporaryDirectory() as folder:
        out, paths = Path(folder, "out"), [file("plain", n_people) for n_people in sizes]
        headers = [f"{way}, {size:,}" for way in ("library", "command") for size in sizes]
        print_row(["40 items", *headers])
        for verb, options in JOBS:
            print_row(row(verb, options, paths[0], paths, out))
        print_row([f"{sizes[1]:,} people", "job", "library", "command"])
        for name in AWKWARD_FILES:
            small, large = (file(name, n_people) for n_people in sizes[:2])
            for verb, options in AWKWARD_JOBS:
                print_row([name, *row(verb, options, small, [large], out)])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_file(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    else:
        speed()
