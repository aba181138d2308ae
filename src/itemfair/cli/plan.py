"""`itemfair plan`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from itemfair.cli.execution_options import ExecutionOptions
from itemfair.errors import InputError

_Pairs = Annotated[list[str] | None, Parameter(negative="")]


def plan(
    *,
    bias: float,
    power: float = 0.8,
    focal_share: float = 0.5,
    method: str = "analyze",
    options: _Pairs = None,
    design: _Pairs = None,
    replications: int = 300,
    seed: int = 0,
    out: Path | None = None,
    save_spec: Path | None = None,
    execution: ExecutionOptions | None = None,
) -> int:
    """Find by simulation how many people it takes to detect a bias, and check the answer.

    Args:
        bias: How much harder a biased item is for the focal group, in SDs of ability.
        power: The share of biased items to be found.
        focal_share: The share of the people who are in the focal group.
        method: analyze, or a method of dif such as mh.
        options: An option of analyze or dif, such as alpha=0.01. Repeatable.
        design: An option of itemfair.simulate, such as n_items=40 or impact=-0.5. Repeatable.
        replications: Simulated studies for each refinement, and for the check of the answer.
        seed: The same seed gives the same answer, with any number of workers.
        out: A folder for trials.csv and results.json. A second run resumes there.
        save_spec: A TOML file to write, with which itemfair run repeats this.
    """
    from itemfair.batch import plan as batch

    given = {
        "bias": bias,
        "power": power,
        "focal_share": focal_share,
        "method": method,
        "options": _table("--options", options),
        "design": _table("--design", design),
        "replications": replications,
        "seed": seed,
    }
    return (execution or ExecutionOptions()).call(batch.plan, given, batch.FILES, out, save_spec)


def _table(flag: str, pairs: list[str] | None) -> dict[str, Any] | None:
    """A value is read as in a specification, except that text needs no quotes."""
    table: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or name in table:
            raise InputError(f"{flag} cannot take {pair!r}. Write name=value, each name once.")
        try:
            table[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            table[name] = text
    return table or None
