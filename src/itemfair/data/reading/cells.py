"""Turning the text of cells into numbers, words and blanks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints
from itemfair.data.names import fold, tidy
from itemfair.data.reading.column import Column, Metadata
from itemfair.errors import InputError, opt

BLANKS = frozenset(("", ".", "na", "n/a", "n.a.", "<na>", "nan", "null", "#n/a", "#null!"))
"""Spellings of an empty cell. "None" is not one: it is a common answer."""

FEW_VALUES = 50
"""A column with no more distinct cells than this among its first 200 is held as categories."""

_NUMBER = {
    ".": r"^[+-]?(([0-9]+|[1-9][0-9]{0,2}([, '][0-9]{3})+)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$",
    ",": r"^[+-]?(([0-9]+|[1-9][0-9]{0,2}([. '][0-9]{3})+)(,[0-9]*)?|,[0-9]+)([eE][+-]?[0-9]+)?$",
}
_ROUGHLY_A_NUMBER = r"^[\s+-]*[\d\s.,]+([eE][+-]?\d+)?$"
PLAIN_NUMERAL = r"^-?(0|[1-9][0-9]{0,14})(\.0+|\.[0-9]*[1-9])?$"
"""A number as a program writes it. Other spellings, such as 007 and 1.10, may be codes."""
_LEAST_VOTES, _MOST_OPTIONS = 0.1, 20
_THOUSANDS = {".": "[, ']", ",": "[. ']"}


class CellReader:
    """Reads the columns of one table, which share a decimal mark.

    A column's own cells decide its mark where they can, as 12,5 and 1,234.5 do. A column of numbers
    such as 1,234 takes the mark from the other columns, or is refused.
    """

    def __init__(
        self, columns: Sequence[pl.Series], *, decimal: str | None = None, separator: str = ""
    ) -> None:
        self._columns, self._decimal, self._separator = columns, decimal, separator
        self._parsed: dict[tuple[str | None, ...], Floats] = {}

    def read(
        self,
        name: str,
        series: pl.Series,
        about: Metadata,
        keep: Iterable[str] = (),
        as_labels: bool = False,
    ) -> Column:
        """The column that `series` holds. The spellings in `keep` are words, never blanks.

        Read `as_labels`, a cell is a number only if it is spelt as that number would be.
        """
        if as_labels and series.dtype.is_integer() and series.cast(pl.Float64).abs().ge(1e15).any():
            series = series.cast(pl.String)
        if series.dtype.is_numeric() or series.dtype == pl.Null:
            numbers = series.cast(pl.Float64).to_numpy()
            if np.isinf(numbers).any():
                raise InputError(
                    f"{name} holds an infinite number.",
                    "Correct it or leave it blank.",
                    name,
                )
            return Column(name, numbers, about=about)
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise InputError(f"{name} holds {series.dtype}.", "Give one number or label a cell.")
        texts, index = _dictionary(series, as_labels)
        mark = self._decimal or ("," if self._separator == ";" else ".")
        if as_labels:
            plain = texts.str.strip_chars().str.replace(",0+$" if mark == "," else "^$", "")
            numerals = plain.cast(pl.Float64, strict=False)
            numbers = numerals.set(
                ~plain.str.contains(PLAIN_NUMERAL).fill_null(False), None
            ).to_numpy()
        elif len(texts) > FEW_VALUES:
            numbers = self._numbers(name, texts)
        else:
            # Items repeat the same few cells, column after column.
            cells = tuple(texts.to_list())
            if cells not in self._parsed:
                self._parsed[cells] = self._numbers(name, texts)
            numbers = self._parsed[cells]
        unread = np.isnan(numbers)
        if unread.sum() == texts.null_count():
            return Column(name, numbers.take(index), about=about, mark=mark)
        counts = np.bincount(index, minlength=len(texts))[unread]
        words, word, respelt = _words(texts.filter(unread).to_list(), counts, BLANKS - set(keep))
        word_of_text = np.full(len(texts), -1, np.int32)
        word_of_text[unread] = word
        return Column(
            name, numbers.take(index), words, word_of_text.take(index), about, respelt, mark
        )

    def _numbers(self, name: str, texts: pl.Series) -> Floats:
        if len(texts) <= FEW_VALUES and not any(map(str.isdigit, "".join(texts.drop_nulls()))):
            return np.full(len(texts), np.nan)
        numbers = texts.cast(pl.Float64, strict=False)
        if numbers.null_count() > texts.null_count() or not self._is_plain(texts):
            texts = _normalised(texts)
            mark = self._decimal or ("." if _are_choices(texts) else self._mark(name, texts))
            plain = texts.str.replace_all(_THOUSANDS[mark], "").str.replace(",", ".", literal=True)
            numbers = plain.cast(pl.Float64, strict=False).set(~_is_number(texts, mark), None)
        values = numbers.to_numpy()
        return np.where(np.isfinite(values), values, np.nan)

    def _is_plain(self, texts: pl.Series) -> bool:
        """Whether a point in these numbers is surely a decimal point."""
        if self._decimal:
            return self._decimal == "."
        first = texts.head(FEW_VALUES).to_list()
        after_point = [text.partition(".")[2] for text in first if text and "." in text]
        return any(len(digits) != 3 for digits in after_point) or (
            len(texts) == len(first) and not after_point
        )

    def _mark(self, name: str, texts: pl.Series) -> str:
        votes = _votes(texts)
        doubtful = texts.filter(_is_number(texts, ".") & texts.str.contains("[.,]"))
        # One odd cell must not turn everyone else's 1.234 into thousands.
        if max(votes.values()) > _LEAST_VOTES * len(doubtful):
            return max(votes, key=votes.__getitem__)
        if doubtful.is_empty():
            return "."
        example, elsewhere = str(doubtful.min()), self._marks_elsewhere
        if self._separator == ";" and len(elsewhere) == 1:
            return elsewhere[0]
        if "." in example and self._separator != ";" and elsewhere != [","]:
            return "."
        if "," in example and (len(elsewhere) == 1 or (self._separator == ";" and not elsewhere)):
            return elsewhere[0] if elsewhere else ","
        raise InputError(
            f"{name} has numbers such as {example}, where the mark may stand for decimals "
            "or for thousands.",
            f"Name the decimal mark with {opt('decimal', '.')} or {opt('decimal', ',')}.",
            example,
        )

    @cached_property
    def _marks_elsewhere(self) -> list[str]:
        votes: Counter[str] = Counter()
        for series in self._columns:
            if series.dtype in (pl.String, pl.Categorical):
                texts = _normalised(_dictionary(series)[0])
                votes.update({} if _are_choices(texts) else _votes(texts))
        return list(+votes)


def _normalised(texts: pl.Series) -> pl.Series:
    plain = texts.str.normalize("NFKC").str.strip_chars()
    return plain.str.replace_many({"\u2212": "-", "\u2019": "'"})


def _are_choices(texts: pl.Series) -> bool:
    """Whether cells such as 1,3 and 2,3 list the options that were ticked.

    Those mostly rise, and end on an option that is at most just past the others. Halves are halves.
    """
    lists = texts.filter(texts.str.contains(r"^[0-9]+(, ?[0-9]+)+$"))
    if lists.is_empty() or lists.str.contains(r"^[0-9]+,5$").all():
        return False
    options = lists.str.extract_all("[0-9]+").list.eval(pl.element().cast(pl.Float64))
    rising = (options.list.diff(null_behavior="drop").list.min() > 0).sum()
    leading = texts.str.extract("^([0-9]+)").cast(pl.Float64).to_numpy()
    highest = min(np.nanmax(leading) + 2, _MOST_OPTIONS)
    return bool(3 * rising > 2 * len(lists) and (options.list.max() <= highest).all())


def _is_number(texts: pl.Series, mark: str) -> pl.Series:
    return texts.str.contains(_NUMBER[mark]).fill_null(False)


def _votes(texts: pl.Series) -> dict[str, int]:
    """How many cells are numbers under one decimal mark only."""
    point, comma = _is_number(texts, ".").to_numpy(), _is_number(texts, ",").to_numpy()
    return {".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}


def many_values(texts: pl.Series) -> Literal["numbers", "words"] | None:
    """What the first cells hold, if they are too varied to be answers or categories."""
    first = texts.head(200).unique()
    if len(first) <= FEW_VALUES:
        return None
    return "numbers" if 2 * first.str.contains(_ROUGHLY_A_NUMBER).sum() > len(first) else "words"


def _dictionary(series: pl.Series, as_labels: bool = False) -> tuple[pl.Series, Ints]:
    """The texts to read, distinct unless they are measures, and each cell's place among them."""
    if series.dtype == pl.Boolean:
        series = series.cast(pl.String).str.to_titlecase()
    if series.dtype not in (pl.Categorical, pl.Enum):
        series = series.cast(pl.String)
        if not as_labels and many_values(series) == "numbers":
            return series, np.arange(len(series))
        series = series.cast(pl.Categorical)
    physical = series.to_physical().to_numpy()
    codes = np.fmax(physical + 1.0, 0).astype(np.intp)
    example = np.full(codes.max(initial=0) + 1, -1)
    example[codes] = np.arange(len(codes))
    used = example >= 0
    return series.gather(example[used]).cast(pl.String), (np.cumsum(used) - 1).take(codes)


def _words(
    texts: list[str | None], counts: Ints, blanks: frozenset[str]
) -> tuple[tuple[str, ...], list[int], dict[str, str]]:
    """Merge spellings that differ in case or spaces, under the commonest of them."""
    # No program writes a blank as Na, which is sodium.
    folded = [text if text == "Na" else fold(text or "") for text in texts]
    spellings: dict[str, dict[str, int]] = {}
    for text, key, count in zip(texts, folded, counts.tolist(), strict=True):
        if key not in blanks:
            seen, spelling = spellings.setdefault(key, {}), tidy(text)
            seen[spelling] = seen.get(spelling, 0) + count
    words = {
        key: max(sorted(seen), key=seen.__getitem__) for key, seen in sorted(spellings.items())
    }
    place = {key: k for k, key in enumerate(words)}
    respelt = {
        text: word for key, word in words.items() for text in sorted(spellings[key]) if text != word
    }
    return tuple(words.values()), [place.get(key, -1) for key in folded], respelt
