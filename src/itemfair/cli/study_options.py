"""The options that say how to read a response file, shared by every command that takes one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from itemfair.data.study import Study

_ROLES = Parameter(group=Group.create_ordered("Items, groups and covariates"))
_SCORING = Parameter(group=Group.create_ordered("Scoring"))
_FILES = Parameter(group=Group.create_ordered("Files"))
_DESIGN = Parameter(group=Group.create_ordered("Survey design"))
_SIGNED = Parameter(allow_leading_hyphen=True)


@Parameter(name="*", negative="")
@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """The options of `itemfair.load`, as they are typed on a command line."""

    items: Annotated[str | None, _ROLES] = None
    """Item columns: names with commas between, a pattern such as "M0*", or a range Q1:Q25."""
    group: Annotated[str, _ROLES]
    """The column that holds the groups."""
    focal: Annotated[str | None, _ROLES] = None
    """The focal group's label, or several with commas between."""
    reference: Annotated[str | None, _ROLES] = None
    """The reference group's label. Needed when there are more than two labels."""
    covariates: Annotated[str | None, _ROLES] = None
    """Background columns on which the groups are matched."""
    categorical: Annotated[str | None, _ROLES] = None
    """Covariates whose numbers stand for categories."""
    where: Annotated[str | None, _ROLES] = None
    """Keep only some rows, such as "grade = 8 and age >= 13"."""

    key: Annotated[str | None, _SCORING] = None
    """A file of items and their right answers, or the answers in item order: B,D,A."""
    order: Annotated[list[str] | None, _SCORING, _SIGNED] = None
    """The answers from lowest to highest: Never,Sometimes,Often."""
    reverse: Annotated[str | None, _SCORING] = None
    """Items whose scale runs the other way."""
    missing: Annotated[list[str] | None, _SCORING, _SIGNED] = None
    """Codes for no answer: 7,9 for the items, or "age=997,999" for named columns. Repeatable."""
    omitted: Annotated[list[str] | None, _SCORING, _SIGNED] = None
    """Codes for skipped items, which score 0. The word blank stands for empty cells."""
    not_reached: Annotated[list[str] | None, _SCORING, _SIGNED] = None
    """Codes for items not reached, which get no score. The word trailing finds them."""
    pretest: Annotated[str | None, _SCORING] = None
    """Items that are tested but stay out of the score."""
    distractors: Annotated[bool | None, _SCORING] = None
    """Also test each wrong option of the items that have a key."""
    booklet: Annotated[str | None, _SCORING] = None
    """The column that says which form a person took."""

    id: Annotated[str | None, _FILES] = None
    """The column that tells people apart."""
    background: Annotated[str | None, _FILES] = None
    """A second file of background columns, joined on --id."""
    long: Annotated[str | None, _FILES] = None
    """For a file with a row an answer: the item column and the answer column, as item,score."""
    sheet: Annotated[str | None, _FILES] = None
    """The Excel sheet to read."""
    encoding: Annotated[str | None, _FILES] = None
    """The file's text encoding if it is not UTF-8, such as cp1252 or utf-16."""
    decimal: Annotated[str | None, _FILES] = None
    """The decimal mark, . or , where the file leaves it in doubt."""

    weights: Annotated[str | None, _DESIGN] = None
    """The column of sampling weights."""
    strata: Annotated[str | None, _DESIGN] = None
    """The column of sampling strata."""
    cluster: Annotated[str | None, _DESIGN] = None
    """The column of primary sampling units, such as schools."""
    replicates: Annotated[str | None, _DESIGN] = None
    """Replicate weights: timss, pisa, or a pattern of columns."""
    replicate_method: Annotated[str | None, _DESIGN] = None
    """How those columns were made: jk1, jk2, brr, bootstrap or sdr."""
    fay: Annotated[float | None, _DESIGN] = None
    """Fay's factor of balanced repeated replicates, such as 0.5."""

    def load(self, path: str | Path) -> "Study":
        """Read the file at `path` with these options."""
        from itemfair.data.load import load

        given = {name: value for name, value in asdict(self).items() if value is not None}
        return load(path, **given)
