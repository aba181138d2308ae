"""The table of DIF methods. Each is the `METHOD` of a module here, imported when it is used."""

from importlib import import_module

from itemfair.detection.method import Method

DEFAULT_METHOD = "latent"

METHODS = {
    "latent": "latent",
    "mh": "mantel_haenszel",
    "logistic": "logistic",
    "std": "standardisation",
    "breslow-day": "breslow_day",
    "gmh": "generalised_mh",
    "sibtest": "sibtest",
    "crossing-sibtest": "crossing_sibtest",
    "delta": "delta_plot",
    "areas": "areas",
    "lord": "lord",
    "raju": "raju",
    "irt-lr": "likelihood_ratio",
    "rmsd": "rmsd",
}


def find_method(name: str) -> Method:
    return import_module(f"itemfair.detection.{METHODS[name]}").METHOD
