"""Tell DIF, bias and impact apart, item by item.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from itemfair.errors import InputError as InputError
from itemfair.errors import ItemfairError as ItemfairError
from itemfair.messages import Notice as Notice

if TYPE_CHECKING:
    from itemfair.api.analyze import analyze as analyze
    from itemfair.api.calibrate import Calibration as Calibration
    from itemfair.api.calibrate import calibrate as calibrate
    from itemfair.api.dif import dif as dif
    from itemfair.api.load import load as load
    from itemfair.api.match import match as match
    from itemfair.api.read import read as read
    from itemfair.api.replicate import replicate as replicate
    from itemfair.api.results.analysis import AnalysisResult as AnalysisResult
    from itemfair.api.results.dif import DifResult as DifResult
    from itemfair.api.results.match import MatchResult as MatchResult
    from itemfair.api.validate import validate as validate
    from itemfair.batch.plan import plan as plan
    from itemfair.batch.record import save_spec as save_spec
    from itemfair.batch.run import run as run
    from itemfair.data.study import Study as Study
    from itemfair.matching.full import full_match as full_match
    from itemfair.simulation.design import simulate as simulate

__version__ = "0.1.0"

_HOMES = {
    "analyze": "api.analyze",
    "match": "api.match",
    "full_match": "matching.full",
    "Study": "data.study",
    "calibrate": "api.calibrate",
    "dif": "api.dif",
    "AnalysisResult": "api.results.analysis",
    "DifResult": "api.results.dif",
    "MatchResult": "api.results.match",
    "Calibration": "api.calibrate",
    "read": "api.read",
    "load": "api.load",
    "replicate": "api.replicate",
    "run": "batch.run",
    "plan": "batch.plan",
    "save_spec": "batch.record",
    "validate": "api.validate",
    "simulate": "simulation.design",
}

__all__ = ["InputError", "ItemfairError", "Notice", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'itemfair' has no attribute {name!r}")
    return getattr(import_module(f"itemfair.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
