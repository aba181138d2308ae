import re

import numpy as np
import polars as pl
import pyreadstat
import pytest

import itemfair


@pytest.fixture
def simulate():
    """Make simulated answers Q1, Q2, ... from 0 to `top`, with a group and covariates."""

    def make(n=300, n_items=6, top=1, seed=0, slope=1.5):
        rng = np.random.default_rng(seed)
        latent = slope * rng.normal(size=(n, 1)) + rng.logistic(size=(n, n_items))
        scores = np.digitize(latent, np.linspace(-2.5, 2.5, top + 2)[1:-1])
        return pl.DataFrame(
            {
                "sex": rng.permutation(np.resize(["F", "M"], n)),
                "age": rng.normal(14, 1, n).round(2),
                "region": rng.choice(["North East", "South", "West"], n),
                **{f"Q{j + 1}": scores[:, j] for j in range(n_items)},
            }
        )

    return make


@pytest.fixture
def frame(simulate):
    return simulate()


@pytest.fixture
def load():
    """`itemfair.load` with the roles of the simulated frame filled in."""

    def call(source, **options):
        return itemfair.load(source, **{"items": "Q*", "group": "sex", "focal": "F", **options})

    return call


@pytest.fixture
def refused(load):
    """Assert that a call is refused with a message that holds all of `words`."""

    def call(source, *words, **options):
        with pytest.raises(itemfair.InputError) as caught:
            load(source, **options)
        assert [word for word in words if word not in str(caught.value)] == [], caught.value

    return call


@pytest.fixture
def doubted(load, refused):
    """Assert a refusal that holds all of `words`, and that the way on which it names works."""

    def call(source, *words, **options):
        refused(source, *words, "as_is=", **options)
        with pytest.raises(itemfair.InputError) as caught:
            load(source, **options)
        (columns,) = re.findall("as_is='(.*?)'", caught.value.remedy)
        assert load(source, **options, as_is=columns).n_people

    return call


@pytest.fixture
def spss(tmp_path):
    """Write a frame as an SPSS file, with `labels` on every item that has none `apart`."""

    def call(frame, labels=None, **apart):
        items = [name for name in frame.columns if name.startswith("Q") and labels]
        path = tmp_path / "a.sav"
        pyreadstat.write_sav(
            frame, path, variable_value_labels=dict.fromkeys(items, labels) | apart
        )
        return path

    return call


@pytest.fixture
def put():
    """Write `values` over the first cells of a column."""

    def call(frame, name, *values):
        cells = [*values, *frame[name].to_list()[len(values) :]]
        return frame.with_columns(pl.Series(name, cells, strict=False))

    return call


@pytest.fixture
def assert_same():
    def call(study, other):
        assert study.labels == other.labels
        np.testing.assert_array_equal(study.responses, other.responses)
        np.testing.assert_array_equal(study.max_scores, other.max_scores)
        np.testing.assert_array_equal(study.groups, other.groups)
        for mine, theirs in zip(study.covariates, other.covariates, strict=True):
            assert mine.levels == theirs.levels
            np.testing.assert_allclose(mine.values, theirs.values, rtol=1e-14)

    return call
