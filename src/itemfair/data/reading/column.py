"""One column of any file, as numbers, words and blanks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import fold, listing
from itemfair.data.reading.codes import Code, Value, as_number, show
from itemfair.errors import InputError

_COUNTED_RANGE = 1000


@dataclass(frozen=True)
class Metadata:
    """What a file or a frame says of a column besides its cells."""

    labels: Mapping[Value, str] = field(default_factory=dict)
    missing: tuple[Code, ...] = ()
    categorical: bool = False
    order: tuple[str, ...] = ()
    title: str = ""


@dataclass(frozen=True)
class Tally:
    """A column's distinct values, numbers first and in order. `index` is -1 for a blank."""

    values: list[Value]
    counts: list[int]
    index: Ints

    def spread(self, per_value: Sequence[float] | Ints, blank: float, dtype: type) -> np.ndarray:
        """Give each person the entry of `per_value` for their value."""
        return np.array([*per_value, blank], dtype).take(self.index)


@dataclass(frozen=True)
class Column:
    """A cell is a number, or `words[word]` with NaN for its number, or else blank.

    `mark` is the decimal mark of the text that the cells were, and empty if they came as numbers.
    """

    name: str
    numbers: Floats
    words: tuple[str, ...] = ()
    word: Ints | None = None
    about: Metadata = Metadata()
    respelt: Mapping[str, str] = field(default_factory=dict)
    mark: str = ""

    @property
    def is_word(self) -> Mask:
        return np.zeros(len(self.numbers), bool) if self.word is None else self.word >= 0

    @property
    def is_blank(self) -> Mask:
        return np.isnan(self.numbers) & ~self.is_word

    def take(self, rows: Ints) -> "Column":
        """The cells at `rows`, which are in ascending order."""
        if len(rows) == len(self.numbers):
            return self
        word = None if self.word is None else self.word[rows]
        return replace(self, numbers=self.numbers[rows], word=word)

    def label(self, value: Value) -> str:
        return self.about.labels.get(value) or show(value)

    def labels(self, values: Sequence[Value]) -> list[str]:
        """The values' labels, or the values themselves if two share a label."""
        labels = [self.label(value) for value in values]
        return labels if len(set(labels)) == len(labels) else [show(value) for value in values]

    def is_named(self, value: Value, codes: Sequence[Code]) -> bool:
        label = self.about.labels.get(value)
        return any(self._literal(code).matches(value, label) for code in codes)

    def spells(self, text: object) -> bool:
        """Whether `text` is one of the column's words or labels, and so stands for just that."""
        return fold(text) in self._spellings

    def either(self, given: object) -> list[object]:
        """The alternatives that `given` stands for: those of a list, or of text such as A|C."""
        if isinstance(given, str) and not self.spells(given):
            return [part.strip() for part in given.split("|") if part.strip()] or [given]
        return list(given) if isinstance(given, list | tuple) else [given]

    def places(self, values: Sequence[Value], given: object) -> list[int]:
        """Which `values` are spelt or labelled as `given`, or else which are the same number."""
        text = fold(given)
        number = float(given) if isinstance(given, bool) else as_number(text)
        spelt = [k for k, v in enumerate(values) if text in (fold(show(v)), fold(self.label(v)))]
        return spelt or [k for k, value in enumerate(values) if as_number(show(value)) == number]

    @cached_property
    def _spellings(self) -> frozenset[str]:
        return frozenset(map(fold, (*self.words, *self.about.labels.values())))

    def _literal(self, code: Code) -> Code:
        """1:2 is no range in a column that has the answer 1:2."""
        return Code(code.text) if code.low < code.high and self.spells(code.text) else code

    def holds(self, codes: Sequence[Code]) -> Mask:
        """The cells that one of `codes` names."""
        found = np.zeros(len(self.numbers), bool)
        for code in map(self._literal, codes):
            found |= (self.numbers >= code.low) & (self.numbers <= code.high)
        for value in self.about.labels:
            if not isinstance(value, str) and self.is_named(value, codes):
                found |= self.numbers == value
        if self.word is not None:
            found |= np.array([*(self.is_named(word, codes) for word in self.words), False])[
                self.word
            ]
        return found

    def without(self, codes: Sequence[Code]) -> "Column":
        """The column with blanks in place of `codes` and of the file's own missing codes."""
        codes = [*codes, *self.about.missing]
        return self.blank_where(self.holds(codes)) if codes else self

    def blank_where(self, gone: Mask) -> "Column":
        word = None if self.word is None else np.where(gone, -1, self.word)
        return replace(self, numbers=np.where(gone, np.nan, self.numbers), word=word)

    def tally(self) -> Tally:
        numbers, index = _distinct(self.numbers)
        values: list[Value] = numbers.tolist()
        if self.word is not None:
            values += self.words
            index = np.where(self.word >= 0, self.word + len(numbers), index)
        counts = np.bincount(index + 1, minlength=len(values) + 1)[1:]
        used = np.flatnonzero(counts)
        if len(used) < len(values):
            index = np.append(np.cumsum(counts > 0) - 1, -1).take(index)
        return Tally([values[k] for k in used], counts[used].tolist(), index)

    def describe(self, tally: Tally) -> str:
        """The values with their counts, for a message."""
        shown = zip(tally.values, tally.counts, strict=True)
        return listing(f"{self.label(value)} ({count:,})" for value, count in shown)

    def only_numbers(self, remedy: str) -> Floats:
        """The numbers, with NaN for blanks, of a column that may hold no words."""
        if self.word is not None and (used := np.unique(self.word[self.word >= 0])).size:
            found = listing((repr(self.words[k]) for k in used), 5)
            raise InputError(
                f"{self.name} should hold numbers, but it has {found}.", remedy, self.words[used[0]]
            )
        return self.numbers

    def series(self) -> pl.Series:
        """Whole numbers, numbers or text, with null for a blank."""
        if self.is_word.any():
            tally = self.tally()
            texts = pl.Series("", [*map(show, tally.values), None], pl.String)
            return texts.gather(tally.index)
        series = pl.Series("", self.numbers, nan_to_null=True)
        has_fractions = (np.abs(self.numbers - np.rint(self.numbers)) > 0).any()
        return (
            series
            if has_fractions or (np.abs(self.numbers) > 2**53).any()
            else series.cast(pl.Int64)
        )


def _distinct(numbers: Floats) -> tuple[Floats, Ints]:
    """Sorted candidates for the distinct numbers, and each cell's place among them or -1."""
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if 0 <= high - low < _COUNTED_RANGE and low == int(low):
        # Item scores are a few whole numbers, which need no sorting.
        offsets = np.fmax(numbers - low, -1)
        index = offsets.astype(np.intp)
        if (index == offsets).all():
            return np.arange(int(high - low) + 1) + low, index
    blank = np.isnan(numbers)
    distinct = np.unique(numbers[~blank])
    return distinct, np.where(blank, -1, np.searchsorted(distinct, numbers))
