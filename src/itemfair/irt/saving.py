"""Keep a fitted model in a JSON file, from which it can score people later."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from itemfair.errors import InputError
from itemfair.irt.fit import Fit
from itemfair.irt.layout import Layout
from itemfair.irt.models import Priors

FORMAT, VERSION = "itemfair-model", 1


def save_fit(fit: Fit, path: str | Path) -> None:
    """Write the parameter table, its constraints and the covariance. It holds no person's data."""
    layout, path = fit.layout, Path(path)
    content = {
        "format": FORMAT,
        "format_version": VERSION,
        "model": layout.model,
        "priors": layout.priors and asdict(layout.priors),
        "n_moderators": layout.n_moderators,
        "loglik": fit.loglik,
        "iterations": fit.iterations,
        "problem": fit.problem,
    }
    arrays = {"curve": layout.curve, "tallies": layout.tallies, "free": layout.free}
    for name in ("estimates", "covariance", "inverse_information", "runaway", "nodes"):
        arrays[name] = getattr(fit, name)
    for name, values in arrays.items():
        # Strict JSON has no NaN.
        content[name] = (
            None if values is None else np.where(values == values, values, np.array(None)).tolist()
        )
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_text(json.dumps(content, allow_nan=False), encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise InputError(
            f"Cannot write {path}: {error.strerror}.", "Choose another file."
        ) from error


def load_fit(path: str | Path) -> Fit:
    """Read what `save_fit` wrote."""
    try:
        content = json.loads(Path(path).read_bytes())
        if content["format"] != FORMAT:
            raise ValueError(f"its format is {content['format']!r}")
        if content["format_version"] <= VERSION:
            return _as_fit(content)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is no model that itemfair saved ({error}).", "Name a file from save_fit."
        ) from error
    raise InputError(
        f"{path} has format {content['format_version']}, which is newer than this itemfair.",
        "Upgrade itemfair.",
    )


def _as_fit(content: dict[str, Any]) -> Fit:
    def array(name: str, dtype: type = float) -> Any:
        return None if content[name] is None else np.array(content[name], dtype=dtype)

    priors = content["priors"]
    layout = Layout(
        content["model"],
        array("curve", np.int64),
        array("tallies"),
        priors and Priors(**priors | {"guessing": tuple(priors["guessing"])}),
        content["n_moderators"],
        fixed=~array("free", bool),
    )
    return Fit(
        layout=layout,
        estimates=array("estimates"),
        covariance=array("covariance"),
        loglik=content["loglik"],
        iterations=content["iterations"],
        problem=content["problem"],
        runaway=array("runaway", bool),
        nodes=array("nodes"),
        inverse_information=array("inverse_information"),
    )
