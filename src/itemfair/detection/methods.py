"""The table of DIF methods. Each is the `METHOD` of a module here, imported when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from itemfair.detection.method import Method

DEFAULT_METHOD = "latent"

METHODS = {
    "latent": "latent.wald",
    "mh": "observed.mantel_haenszel",
    "logistic": "observed.logistic",
    "std": "observed.standardisation",
    "breslow-day": "observed.breslow_day",
    "gmh": "observed.generalised_mh",
    "sibtest": "observed.sibtest",
    "crossing-sibtest": "observed.crossing_sibtest",
    "delta": "observed.delta_plot",
    "areas": "parametric.areas",
    "lord": "parametric.lord",
    "raju": "parametric.raju",
    "irt-lr": "parametric.likelihood_ratio",
    "rmsd": "parametric.rmsd",
}


def find_method(name: str) -> "Method":
    return import_module(f"itemfair.detection.{METHODS[name]}").METHOD
