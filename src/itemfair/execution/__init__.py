"""The one place that hands work to other processes: joblib's on this machine, or Dask's."""

from itemfair.execution.checkpoint import CHECKPOINT, run_tasks
from itemfair.execution.dispatch import as_finished
from itemfair.execution.options import Execution, ExecutionKeywords, Progress
from itemfair.execution.records import pack, task_key, unpack
from itemfair.execution.worker import Failure, TasksFailed

__all__ = [
    "CHECKPOINT",
    "Execution",
    "ExecutionKeywords",
    "Failure",
    "Progress",
    "TasksFailed",
    "as_finished",
    "pack",
    "run_tasks",
    "task_key",
    "unpack",
]
