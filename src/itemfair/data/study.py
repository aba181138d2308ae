"""The frozen, checked data that every analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data import counts
from itemfair.data.names import counted, listing, select, select_one
from itemfair.errors import InputError, wrong_value
from itemfair.messages import Notice, for_output, info, sentences

MISSING = -1
"""The code in `Study.responses` for an item that a person has no score on."""


class _ReadOnlyArrays:
    """Holds read-only views, so that no analysis can change the data of the next."""

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, np.ndarray):
                view = value.view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


@dataclass(frozen=True, eq=False)
class Covariate(_ReadOnlyArrays):
    """One background variable. A blank is NaN; a categorical value is an index into `levels`."""

    name: str
    values: Floats
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class SurveyDesign(_ReadOnlyArrays):
    """How the sample was drawn. The default is a simple random sample.

    With replicate weights (people x replicates), a variance is `replicate_factor` times the sum of
    the squared deviations of the replicate estimates from the full-sample estimate, on
    `replicate_df` degrees of freedom. Strata and clusters are numbered from 0, and no cluster
    number occurs in two strata. `group_clusters` is set, for a comparison, to the effective
    number of clusters of a group that lies in few.

    `sampled` has each stratum's number of clusters, or without clusters of people, in the whole
    sample. Those with nobody in the study add a total of 0, as in the analysis of a subpopulation.
    """

    weights: Floats | None = None
    strata: Ints | None = None
    clusters: Ints | None = None
    replicate_weights: Floats | None = None
    replicate_factor: float = 1.0
    replicate_df: int | None = None
    group_clusters: float | None = None
    sampled: tuple[int, ...] | None = None

    def take(self, people: Ints | Mask) -> "SurveyDesign":
        """The design of some of the people. Strata and clusters keep their numbers."""
        arrays: dict[str, Any] = {
            name: part[people] for name, part in vars(self).items() if isinstance(part, np.ndarray)
        }
        return replace(self, **arrays, sampled=self.units_by_stratum())

    def units_by_stratum(self) -> tuple[int, ...] | None:
        """`sampled`, or if that is not set, the numbers among these people."""
        parts = [part for part in (self.clusters, self.strata, self.weights) if part is not None]
        if self.sampled or not parts:
            return self.sampled
        strata = np.zeros(len(parts[0]), np.intp) if self.strata is None else self.strata
        if self.clusters is not None:
            strata = strata[np.unique(self.clusters, return_index=True)[1]]
        return tuple(np.bincount(strata).tolist())


@dataclass(frozen=True, eq=False)
class Answers(_ReadOnlyArrays):
    """The options that people chose, before the key was applied.

    `codes` is people x items. It indexes the item's `options`, or is `MISSING` where no option was
    chosen. An item that came scored has no options and no `key`.
    """

    codes: Ints
    options: tuple[tuple[str, ...], ...]
    key: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False)
class Source:
    """Where a study came from. `columns` holds what is not an item, for every input row.

    `options` records the call of `load`, and `other_sha256` the hash of its key or background file.
    """

    name: str
    sha256: str
    n_rows: int
    columns: pl.DataFrame
    paths: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    other_sha256: dict[str, str] = field(default_factory=dict)

    @property
    def is_file(self) -> bool:
        return len(self.paths) > len(self.other_sha256)


@dataclass(frozen=True, eq=False, repr=False)
class Study(_ReadOnlyArrays):
    """Item scores, groups and covariates of the people who enter an analysis.

    `load` and `simulate` make one, and it is read-only. Printing it shows the data check.

    Attributes
    ----------
    responses : numpy.ndarray
        People x `items`, from 0 to the item's `max_scores`, or -1 for no score. A score below an
        item's highest may be one that nobody has. `points` has what each is worth in the source.
    group, labels, groups : str, tuple of str, numpy.ndarray
        The group column; its labels, the reference group first; each person's place among them.
    rows, booklets : numpy.ndarray
        Each person's position in the source, and test form, both from 0.
    id : str or None
        The source column that tells people apart.
    scales, bundles : dict
        The items of each scale and of each bundle that was declared.
    persons : numpy.ndarray or None
        Each row's person from 0, where an ID comes in more than one group.
    notices : tuple of Notice
        The data check: how the source was read. `check` has it in words.

    Examples
    --------
    >>> import itemfair
    >>> study = itemfair.simulate(500, 10, seed=1)
    >>> study.responses.shape, study.labels
    ((500, 10), ('reference', 'focal'))
    """

    items: tuple[str, ...]
    responses: Ints
    max_scores: Ints
    group: str
    labels: tuple[str, ...]
    groups: Ints
    rows: Ints
    source: Source
    covariates: tuple[Covariate, ...] = ()
    design: SurveyDesign = field(default_factory=SurveyDesign)
    notices: tuple[Notice, ...] = ()
    pretest: tuple[str, ...] = ()
    booklets: Ints | None = None
    answers: Answers | None = None
    id: str | None = None
    own_points: Floats | None = None
    scale_tops: Ints | None = None
    scales: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    bundles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    persons: Ints | None = None

    @cached_property
    def points(self) -> Floats:
        """Items x scores: what each score in `responses` is worth in the source's own points."""
        width = int(self.max_scores.max()) + 1
        plain = np.broadcast_to(np.arange(float(width)), (len(self.items), width))
        return plain if self.own_points is None else self.own_points[:, :width]

    @property
    def max_points(self) -> Floats:
        """The top of each item's scale, which nobody may have reached."""
        tops = np.maximum(self.max_scores, 0 if self.scale_tops is None else self.scale_tops)
        points = self.points if self.own_points is None else self.own_points
        return points[np.arange(len(tops)), tops]

    @property
    def steps(self) -> Floats:
        """The points from one score of an item to the next; their mean where they are uneven."""
        highest = self.points[np.arange(len(self.items)), self.max_scores]
        return (highest - self.points[:, 0]) / self.max_scores

    @property
    def reference(self) -> str:
        return self.labels[0]

    @property
    def focal(self) -> str:
        """The one focal group. With several, this raises `InputError`: see `labels`."""
        if len(self.labels) > 2:
            raise InputError(
                f"{self.group} has several focal groups: {listing(self.labels[1:])}.",
                "Take them from labels[1:], or choose one with comparison().",
                self.labels[1:],
                "focal",
            )
        return self.labels[1]

    @property
    def group_columns(self) -> list[str]:
        """The source columns behind `group`: several if the groups are crossed."""
        columns = self.source.columns.columns
        return (
            [self.group]
            if self.group in columns
            else select("group", self.source.options["group"], columns)
        )

    @property
    def check(self) -> tuple[str, ...]:
        """The data check: the `notices` in words."""
        return sentences(self.notices)

    @property
    def is_focal(self) -> Mask:
        return self.groups > 0

    @property
    def n_people(self) -> int:
        return len(self.rows)

    @property
    def n_persons(self) -> int:
        """Unlike `n_people`, which counts rows, this counts someone in several groups once."""
        return self.n_people if self.persons is None else len(np.unique(self.persons))

    @property
    def in_score(self) -> Mask:
        """The items fit for a score or an anchor: answered in every group, and not pretest."""
        return self._shared_items & np.array([item not in self.pretest for item in self.items])

    @cached_property
    def _shared_items(self) -> Mask:
        shared = np.ones(len(self.items), bool)
        if self.responses.min() == MISSING:
            for k in range(len(self.labels)):
                shared &= (self.responses[self.groups == k] != MISSING).any(axis=0)
        return shared

    def column(self, name: str, option: str = "name") -> pl.Series:
        """A source column that is not an item, for this study's people.

        Parameters
        ----------
        name : str
            The column.
        option : str, default "name"
            The option that an error should name.

        Returns
        -------
        polars.Series
            A blank is null.

        Examples
        --------
        >>> import itemfair
        >>> itemfair.simulate(n_reference=3, n_focal=2, seed=1).column("group").sort().to_list()
        ['focal', 'focal', 'reference', 'reference', 'reference']
        """
        columns = self.source.columns
        name = select_one(option, name, [*columns.columns, *self.items])
        if name in self.items:
            raise InputError(f"{name!r} is an item.", "Name another column.", name, option)
        return columns[name].alias("").gather(self.rows).alias(name)

    def comparison(self, focal: object) -> "Study":
        """The study of the reference group and one focal group, with the same item scoring.

        Parameters
        ----------
        focal : label
            One of the focal groups.

        Returns
        -------
        Study

        Examples
        --------
        >>> import polars as pl
        >>> import itemfair
        >>> frame = pl.DataFrame({"site": list("ABCABC"), "Q1": [0, 1] * 3, "Q2": [1, 1, 0] * 2})
        >>> study = itemfair.load(frame, items="Q*", group="site", reference="A", focal="B,C")
        >>> study.comparison("C").labels
        ('A', 'C')
        """
        label = str(focal)
        if label not in self.labels[1:]:
            raise wrong_value("focal", label, f"Choose from: {', '.join(self.labels[1:])}.")
        if len(self.labels) == 2:
            return self
        place = self.labels.index(label)
        pair = self._of_people((self.groups == 0) | (self.groups == place))
        pair = replace(pair, labels=(self.reference, label), groups=np.minimum(pair.groups, 1))
        notices = (new for old in self.notices for new in _recounted(old, pair, place))
        return replace(pair, notices=tuple(notices))

    def scale(self, name: object) -> "Study":
        """The study of one scale: its items, and the people who have a score on any of them.

        Parameters
        ----------
        name : str
            One of the `scales`.

        Returns
        -------
        Study

        Examples
        --------
        >>> import itemfair
        >>> frame = itemfair.simulate(n_items=10, seed=1).to_frame()
        >>> scales = {"first": "Q1:Q4", "second": "Q5:Q10"}
        >>> itemfair.load(frame, scales=scales, group="group", focal="focal").scale("first").items
        ('Q1', 'Q2', 'Q3', 'Q4')
        """
        if (name := str(name)) not in self.scales:
            raise wrong_value("name", name, f"Choose from: {listing(self.scales) or 'none'}.")
        if len(self.scales) == 1:
            return self
        kept = np.isin(self.items, self.scales[name])
        part = self._of_items(kept)
        if not (answered := part.responses.max(axis=1) >= 0).all():
            part = part._of_people(answered)
        if not np.bincount(part.groups, minlength=len(self.labels)).all():
            raise InputError(
                f"A group of {self.group} answered no item of the scale {name}.",
                "Leave that scale out.",
                name,
                "scales",
            )
        text = f"Scale {name} has {counted(kept.sum(), 'item')}, and "
        text += f"{counted(part.n_persons, 'person', 'people')} answered some of them."
        notices = [n for n in self.notices if not n.items or set(n.items) & set(part.items)]
        own = info("scale", text, scale=name)
        return replace(part, scales={name: part.items}, notices=(*notices, own))

    def by_scale(self) -> list["Study"]:
        """The study of each scale, or just this one if none was declared.

        Examples
        --------
        >>> import itemfair
        >>> len(itemfair.simulate(seed=1).by_scale())
        1
        """
        return [self.scale(name) for name in self.scales] or [self]

    def _of_people(self, people: Mask) -> "Study":
        return replace(
            self,
            responses=self.responses[people],
            groups=self.groups[people],
            rows=self.rows[people],
            covariates=tuple(_for_people(each, people) for each in self.covariates),
            design=self.design.take(people),
            booklets=None if self.booklets is None else self.booklets[people],
            answers=self.answers and replace(self.answers, codes=self.answers.codes[people]),
            persons=None if self.persons is None else self.persons[people],
        )

    def _of_items(self, kept: Mask) -> "Study":
        items, answers = tuple(compress(self.items, kept)), self.answers
        if answers is not None:
            options, key = (tuple(compress(each, kept)) for each in (answers.options, answers.key))
            answers = Answers(answers.codes[:, kept], options, key)
        return replace(
            self,
            items=items,
            responses=np.ascontiguousarray(self.responses[:, kept]),
            max_scores=self.max_scores[kept],
            pretest=tuple(item for item in self.pretest if item in items),
            answers=answers,
            own_points=None if self.own_points is None else self.own_points[kept],
            scale_tops=None if self.scale_tops is None else self.scale_tops[kept],
        )

    def __repr__(self) -> str:
        return for_output("\n".join([self._title(), *(f"- {line}" for line in self.check)]))

    def _repr_html_(self) -> str:
        lines = "".join(f"<li>{escape(line)}</li>" for line in self.check)
        return f"<strong>{escape(self._title())}</strong><ul>{lines}</ul>"

    def _title(self) -> str:
        return f"Study of {self.n_persons:,} people and {len(self.items):,} items"


def _for_people(covariate: Covariate, people: Mask) -> Covariate:
    values = covariate.values[people]
    if covariate.levels is None:
        return Covariate(covariate.name, values)
    known = ~np.isnan(values)
    used, values[known] = np.unique(values[known], return_inverse=True)
    return Covariate(covariate.name, values, tuple(covariate.levels[int(level)] for level in used))


def _recounted(notice: Notice, pair: Study, focal: int) -> list[Notice]:
    """A notice of a study, for the `pair` of its reference group and its group number `focal`."""
    code, facts, design = notice.code, notice.values, pair.design
    if code == "compared":
        n_others = sum(facts["people"].values()) - pair.n_people
        text = f"Left out {counted(n_others, 'person', 'people')} of the other focal groups."
        others = info("comparison", text, people=pair.n_people)
        return [others, counts.count_groups(pair.group, pair.labels, pair.groups, pair.persons)]
    if code in counts.UNANSWERED:
        return counts.count_answers(code, np.take(facts["by_group"], [0, focal]))
    if code == "missing_codes":
        return counts.count_missing_codes(
            {k: [n[0], n[focal]] for k, n in facts["by_group"].items()}
        )
    if code == "covariate":
        return [
            counts.describe_covariate(c.name, c.values, c.levels)
            for c in pair.covariates
            if c.name == facts["column"]
        ]
    if code == "weights" and design.weights is not None:
        return [counts.describe_weights(facts["column"], design.weights)]
    units = {"strata": design.strata, "clusters": design.clusters, "booklets": pair.booklets}
    if (own := units.get(code)) is not None:
        return [counts.count_units(code, facts["column"], own)]
    is_anothers = code == "unanswered_items" and facts["group"] not in pair.labels
    return [] if is_anothers else [notice]
