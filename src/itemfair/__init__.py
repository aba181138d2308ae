"""Tell DIF, bias and impact apart, item by item.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from itemfair.errors import InputError as InputError
from itemfair.errors import ItemfairError as ItemfairError

if TYPE_CHECKING:
    from itemfair.api.analyze import analyze as analyze
    from itemfair.api.calibrate import calibrate as calibrate
    from itemfair.api.dif import dif as dif
    from itemfair.api.match import match as match
    from itemfair.api.replicate import replicate as replicate
    from itemfair.batch.plan import plan as plan
    from itemfair.batch.record import save_spec as save_spec
    from itemfair.batch.run import run as run
    from itemfair.batch.validate import validate as validate
    from itemfair.data.load import load as load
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
    "load": "data.load",
    "replicate": "api.replicate",
    "run": "batch.run",
    "plan": "batch.plan",
    "save_spec": "batch.record",
    "validate": "batch.validate",
    "simulate": "simulation.design",
}

__all__ = ["InputError", "ItemfairError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'itemfair' has no attribute {name!r}")
    return getattr(import_module(f"itemfair.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
