import json

import polars as pl
import pytest
from execution.task_cases import blas_threads, draw, logged, troubled
from joblib import Parallel, delayed
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

import itemfair
from itemfair.execution import CHECKPOINT, Execution, TasksFailed, pack, run_tasks, unpack


def outcomes(work, tasks, failures=None, **execution):
    found = run_tasks(work, tasks, Execution(**execution), failures=failures)
    return [outcome for _, outcome in found]


def test_outcomes_come_in_order_and_alike_for_any_number_of_workers():
    alone, shared = (outcomes(draw, range(12), workers=n) for n in (1, 2))
    assert str(alone) == str(shared)
    assert [total for total, _ in alone] == pytest.approx([draw(k)[0] for k in range(12)])


@pytest.mark.parametrize("workers", [1, 2])
def test_a_task_has_one_blas_thread(workers):
    with threadpool_limits(2):
        found = outcomes(blas_threads, [0, 1], workers=workers)
    assert {count for pools in found for count in pools} == {1}


def test_tasks_that_raise_or_kill_their_process_are_reported_and_the_others_finish():
    failures = []
    tasks = ["a", "raises", "b", "dies", "c", "d", "e"]
    assert outcomes(troubled, tasks, failures, workers=2) == list("ABCDE")
    assert [failure.task for failure in failures] == ["raises", "dies"]
    assert "ZeroDivisionError: no divisor" in failures[0].message
    assert "task_cases.py" in failures[0].trace
    assert "died" in failures[1].message


def test_a_failure_that_nobody_collects_is_raised():
    with pytest.raises(TasksFailed, match="raises: ZeroDivisionError"):
        outcomes(troubled, ["a", "raises"], workers=1)


def test_only_new_tasks_run_again_until_itemfair_changes(tmp_path, monkeypatch):
    log = tmp_path / "log"

    def run(numbers):
        log.write_text("")
        tasks = [(str(log), number) for number in numbers]
        assert outcomes(logged, tasks, workers=1, checkpoint=tmp_path) == [n**2 for n in numbers]
        return log.read_text().split()

    assert run([1, 2]) == ["1", "2"]
    assert run([3, 2, 1]) == ["3"]
    monkeypatch.setattr(itemfair, "__version__", "99")
    assert run([1, 2]) == ["1", "2"]


def test_a_damaged_checkpoint_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / CHECKPOINT).write_text("not a database, though long enough to be read as one")
    with pytest.raises(itemfair.InputError, match="delete it to start afresh"):
        outcomes(troubled, ["a"], workers=1, checkpoint=tmp_path)
    assert (tmp_path / CHECKPOINT).read_text().startswith("not a database")


def test_a_run_that_finishes_nothing_leaves_no_folder(tmp_path):
    with pytest.raises(TasksFailed):
        outcomes(troubled, ["raises"], [], workers=1, checkpoint=tmp_path / "new" / "folder")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options", [{"workers": 0}, {"scheduler": ""}, {"workers": 2, "scheduler": "somewhere"}]
)
def test_wrong_options_are_refused(options):
    with pytest.raises(itemfair.InputError):
        Execution(**options)


def test_a_table_survives_json_exactly():
    table = pl.DataFrame(
        {"x": [0.1 + 0.2, float("inf"), None], "text": ["é", "", None], "n": [1, None, 2**60]}
    ).with_columns(empty=pl.lit(None, pl.Boolean))
    assert_frame_equal(unpack(json.loads(json.dumps(pack(table)))), table, check_exact=True)


def test_a_program_can_still_use_joblib_itself():
    assert outcomes(troubled, ["a", "b"], workers=2) == ["A", "B"]
    assert Parallel(2)(delayed(abs)(k) for k in (-1, -2)) == [1, 2]
