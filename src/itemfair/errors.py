"""The exceptions that itemfair raises on purpose."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from itemfair.messages import Mention, Spelling, in_python, message, worded
from itemfair.messages import opt as opt


class ItemfairError(Exception):
    """Base of every error that itemfair raises on purpose.

    Examples
    --------
    >>> import itemfair
    >>> issubclass(itemfair.InputError, itemfair.ItemfairError)
    True
    """

    def words(self, spell: Spelling) -> str:
        """The message, with options as an interface spells them."""
        return str(self)


class InputError(ItemfairError, ValueError):
    """The data or an option is wrong. The message is the `problem` and then the `remedy`.

    Attributes
    ----------
    option : str or None
        The option to change, by its name in Python. A fault in the data has the option that
        mends it, or else the one that names the data.
    value : object
        The value at fault: a column, a code in the data, or what was given for the option.
    problem, remedy : str
        What is wrong, and what to do about it.

    Examples
    --------
    >>> import itemfair
    >>> try:
    ...     itemfair.dif(itemfair.simulate(seed=1), adjust="bonferroni")
    ... except itemfair.InputError as error:
    ...     error.option, error.value, error.remedy
    ('adjust', 'bonferroni', 'Choose from: bh, holm, none.')
    """

    def __init__(
        self, problem: str, remedy: str, value: Any = None, option: str | None = None
    ) -> None:
        """Without `option`, the one at fault is the first that the message mentions."""
        super().__init__()
        self._problem, self._remedy = message(problem), message(remedy)
        self.option, self.value = option or next(iter(self.mentioned), None), value

    @property
    def problem(self) -> str:
        return worded(self._problem)

    @property
    def remedy(self) -> str:
        return worded(self._remedy)

    @property
    def mentioned(self) -> list[str]:
        return [part.option for part in self._problem + self._remedy if isinstance(part, Mention)]

    def words(self, spell: Spelling) -> str:
        return f"{worded(self._problem, spell)} {worded(self._remedy, spell)}".strip()

    def within(self, context: str) -> "InputError":
        """This error, with its message opening with `context`."""
        self._problem = message(context) + self._problem
        return self

    def __str__(self) -> str:
        return self.words(in_python)

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, ("", ""), vars(self)


@contextmanager
def concerning(option: str, value: object) -> Iterator[None]:
    """Code that several options share cannot know whose value it refuses, but its caller does."""
    try:
        yield
    except InputError as error:
        error.option = error.option or option
        if error.value is None and error.option == option:
            error.value = value
        raise


@contextmanager
def reaching(path: object) -> Iterator[None]:
    """Even asking whether a file exists fails in a folder that cannot be entered."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot open {path}: {error.strerror or error}.",
            "Check its name and who may open it, or choose another.",
        ) from error


def or_as_is(*columns: str) -> str:
    """The end of a remedy, for a check that sound data may fail."""
    subject = "it is meant as it is" if len(columns) == 1 else "they are meant as they are"
    return f"If {subject}, say {opt('as_is', ','.join(columns))}."


def wrong_value(option: str, value: object, remedy: str) -> InputError:
    return InputError(f"{opt(option)} is {value!r}.", remedy, value)


def choose(option: str, value: str, choices: Collection[str]) -> str:
    """Return the choice that `value` names, in any letter case, or refuse it."""
    chosen = str(value).strip().lower()
    if chosen not in choices:
        remedy = f"Choose from: {', '.join(choices)}."
        raise InputError(f"{opt(option)} cannot be {value!r}.", remedy, value)
    return chosen


def check_count(option: str, value: object, least: int, most: float = float("inf")) -> int:
    """Return `value` if it is a whole number from `least` to `most`, or refuse it."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f"{least} or more" if most == float("inf") else f"{least} to {most:,}"
        raise wrong_value(option, value, f"Give a whole number, {allowed}.")
    return int(value)
