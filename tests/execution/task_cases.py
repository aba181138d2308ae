"""Work for the tests, in a module that other processes can import."""

import os
from pathlib import Path

import numpy as np


def draw(seed):
    matrix = np.random.default_rng(seed).normal(size=(150, 150))
    return [float((matrix @ matrix).sum()), float("nan") if seed == 0 else 0.1]


def troubled(task):
    if task == "raises":
        raise ZeroDivisionError("no divisor")
    if task == "dies":
        os._exit(1)
    return task.upper()


def logged(task):
    """Leaves a line in the log for each time that it really runs."""
    log, number = task
    with Path(log).open("a") as file:
        file.write(f"{number}\n")
    return number**2


def blas_threads(_):
    from threadpoolctl import threadpool_info

    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
