"""Real processes: a Dask scheduler and two workers on loopback, and runs that are killed."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
from batch.batch_cases import people, write_spec
from distributed import Client

import itemfair
from itemfair.execution import CHECKPOINT, cluster

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs process groups")

STUDY = """
format = 1
replications = 80
[design]
n_people = [300, 600]
n_items = 10
biased = 2
[dif]
method = "mh"
"""


@contextmanager
def started(arguments, folder):
    """A process in a group of its own, which ends with the block."""
    folder.mkdir(exist_ok=True)
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", *map(str, arguments)]
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The address, the two workers and the scheduler, each in an empty folder of its own."""
    root = tmp_path_factory.mktemp("dask")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        scheduler = ["dask", "scheduler", *local, "--port", "0"]
        head = stack.enter_context(started(scheduler, root / "scheduler"))
        log = root / "scheduler/log"
        address = wait_for(lambda: re.search(r"at: +(tcp://127.0.0.1:\d+)\n", log.read_text()))[1]
        worker = ["dask", "worker", address, *local, "--nthreads", "1", "--no-nanny"]
        workers = [stack.enter_context(started(worker, root / name)) for name in "ab"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers, head


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A specification, and the rates of its run in one process."""
    spec = tmp_path_factory.mktemp("study") / "study.toml"
    spec.write_text(STUDY)
    return spec, itemfair.run(spec, workers=1).table


def test_workers_need_none_of_the_files(dask, tmp_path, monkeypatch):
    # The paths are relative, so they lead nowhere from a worker's folder.
    monkeypatch.chdir(tmp_path)
    people().write_csv("a.csv")
    (tmp_path / "texts.csv").write_text("item,text\nQ1,What is a half of ten?\n")
    save = {"formats": "xlsx", "item_text": "texts.csv"}
    spec = write_spec(tmp_path, by="country", save=save).name
    there = itemfair.run(spec, out="there", scheduler=dask[0])
    assert not there.failures
    assert there.table.equals(itemfair.run(spec, out="here", workers=1).table)
    assert all((there.folder / name / "review.xlsx").is_file() for name in there.analyses["folder"])


def test_a_worker_with_another_version_is_refused(dask, study, tmp_path, monkeypatch):
    monkeypatch.setattr(itemfair, "__version__", "99")
    with pytest.raises(itemfair.ItemfairError, match=r"this machine has 99\+"):
        itemfair.run(study[0], out=tmp_path, scheduler=dask[0])


def test_a_cluster_gives_the_local_table_even_if_a_worker_is_killed(dask, study, tmp_path):
    (address, workers, _), (spec, expected) = dask, study

    def kill_midway(done, total):
        if done == 4:
            workers[0].kill()

    result = itemfair.run(spec, out=tmp_path, scheduler=address, progress=kill_midway)
    assert workers[0].wait(timeout=10) == -signal.SIGKILL
    assert not result.failures
    assert result.table.equals(expected)


def test_a_lost_scheduler_gives_a_message_and_keeps_what_was_done(dask, study, tmp_path):
    (address, _, scheduler), (spec, expected) = dask, study

    def kill_midway(done, total):
        if done == 4:
            scheduler.kill()

    with pytest.raises(itemfair.ItemfairError, match="Check that the scheduler runs"):
        itemfair.run(spec, out=tmp_path, scheduler=address, progress=kill_midway)
    counts = []
    result = itemfair.run(spec, out=tmp_path, workers=1, progress=lambda *each: counts.append(each))
    assert counts[0][0] >= 4
    assert result.table.equals(expected)


def test_an_address_where_nothing_listens_is_wrong_input(study, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(itemfair.InputError, match="No Dask scheduler answers"):
            itemfair.run(study[0], out=tmp_path / "out", scheduler=address)
    assert not (tmp_path / "out").exists()


def test_a_killed_study_resumes_to_the_same_table(study, tmp_path):
    (spec, expected), out = study, tmp_path / "out"

    def saved():
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(out / CHECKPOINT)) as file:
            return file.execute("SELECT count(*) FROM tasks").fetchone()[0]

    with started(["itemfair", "simulate", spec, "--out", out, "--workers", "2"], tmp_path):
        wait_for(saved)
    counts = []
    result = itemfair.run(spec, out=out, workers=1, progress=lambda *each: counts.append(each))
    resumed, total = counts[0]
    assert 0 < resumed < total
    assert result.table.equals(expected)


def test_a_killed_batch_resumes_to_the_same_table(tmp_path):
    people(n=6000, countries=[f"C{k}" for k in range(30)]).write_csv(tmp_path / "a.csv")
    spec = write_spec(tmp_path, by="country")
    with started(["itemfair", "run", spec, "--workers", "1"], tmp_path):
        wait_for(lambda: len(list(tmp_path.glob("spec-results/analyses/*"))) > 2)
    result, whole = (itemfair.run(spec, out=out, workers=1) for out in (None, tmp_path / "whole"))
    assert 0 < result.resumed < 30
    assert result.table.equals(whole.table)
    saved = json.loads((result.folder / "results.json").read_text())
    assert len(saved["items"]) == 30 * 8
