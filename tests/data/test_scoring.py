import numpy as np
import polars as pl
import pytest

import itemfair

ITEMS = pl.col("^Q.*$")


def scores_of(frame):
    return frame.select(ITEMS).to_numpy()


def answers(**items):
    n = len(next(iter(items.values())))
    return pl.DataFrame({"sex": np.resize(["F", "M"], n), **items}, strict=False)


@pytest.mark.parametrize(
    ("top", "codes"), [(1, [9, 9]), (4, [99, -9]), (3, [7, 9]), (1, [-1]), (1, [11]), (7, [9])]
)
def test_an_undeclared_code_stops(top, codes, simulate, load, refused, put):
    frame = put(simulate(top=top), "Q2", *codes)
    refused(frame, "Q2", *map(str, codes), "missing=")
    for missing in (
        codes,
        {"Q*": codes},
        ",".join(map(str, codes)),
        [f"Q2={code}" for code in codes],
    ):
        assert (load(frame, missing=missing).responses[: len(codes), 1] == -1).all()


def test_a_nine_is_valid_on_a_scale_that_reaches_it(simulate, load, refused, put):
    frame = simulate(top=10).with_columns(pl.col("Q1").clip(0, 6), pl.col("Q2").clip(0, 1))
    frame = put(frame, "Q1", 9)
    np.testing.assert_array_equal(load(frame).responses, scores_of(frame))
    refused(put(frame, "Q2", 9), "Q2 has 9")


def test_a_code_can_be_declared_real(simulate, load, put):
    assert load(put(simulate(top=3), "Q2", 7), missing={"Q2": []}).responses[0, 1] == 7


@pytest.mark.parametrize("shift", [1, 3])
def test_scores_start_at_zero(shift, frame, load, assert_same):
    frame = frame.with_columns(Q1=pl.lit(1), Q2=pl.lit(0))
    study = load(frame.with_columns(ITEMS + shift))
    assert_same(study, load(frame))
    np.testing.assert_array_equal(study.responses, scores_of(frame))
    assert "Everyone has the same score on Q1, Q2: untestable." in study.check


def test_a_scale_around_zero(simulate, load):
    frame = simulate(top=6)
    np.testing.assert_array_equal(load(frame.with_columns(ITEMS - 3)).responses, scores_of(frame))


def test_one_ordinal_item_among_binary_ones_is_named(frame, load, put):
    study = load(put(frame, "Q3", 2, 2, 2))
    assert study.max_scores.tolist() == [1, 1, 2, 1, 1, 1]
    assert "1 item is scored 0 to 2: Q3." in study.check


def test_both_groups_share_one_category_map(load):
    values = np.repeat([1, 2, 3, 4] * 2, [20, 30, 30, 20, 0, 40, 40, 20])
    study = load(pl.DataFrame({"sex": ["M"] * 100 + ["F"] * 100, "Q1": values}))
    np.testing.assert_array_equal(study.responses[:, 0], values - 1)


def test_blanks_are_not_wrong_and_drop_nobody_with_an_answer(load):
    study = load(answers(Q1=[1, None, 0, 1, None], Q2=[0, 1, 1, 0, None]))
    assert study.responses.tolist() == [[1, 0], [-1, 1], [0, 1], [1, 0]]
    assert "Left out 1 person who answered no item, as absent." in study.check
    assert "not counted as wrong" in repr(study)


def test_omitted_not_reached_and_not_given_stay_apart(load, refused):
    frame = answers(Q1=[1, 9, 6, 7, None, 0], Q2=[1, 0, 1, 0, 1, 0])
    study = load(frame, omitted=9, not_reached=6, missing=7)
    assert study.responses[:, 0].tolist() == [1, 0, -1, -1, -1, 0]
    assert "Omitted, so scored 0: 1 answer." in study.check
    assert "Not reached, so without a score: 1 answer." in study.check
    assert load(frame, omitted=[9, "blank"], missing="6:7").responses[4, 0] == 0
    refused(frame, "9", "omitted", "missing", omitted=9, missing=[6, 7, 9])


def test_trailing_blanks_are_not_reached(load):
    frame = answers(Q1=[None, 1, 1, 0], Q2=[1, None, 0, 1], Q3=[None, None, 1, 0])
    study = load(frame, omitted="blank", not_reached="trailing")
    assert study.responses[:2].tolist() == [[0, 1, -1], [1, -1, -1]]


def test_items_outside_a_booklet_are_never_scored_wrong(frame, load, refused, put):
    form = pl.col("form")
    frame = frame.with_columns(form=pl.Series(["B", "A"] * 150))
    frame = frame.with_columns(pl.when(form == "A").then("Q1"), pl.when(form == "B").then("Q2"))
    frame = put(frame, "Q2", None)
    study = load(frame, omitted="blank", booklet="form")
    assert study.booklets[:2].tolist() == [1, 0]
    assert study.responses[0, :2].tolist() == [-1, 0]
    assert (study.responses == -1).sum() == 300
    refused(frame, "Q1", "Q2", "booklet=", omitted="blank")


def test_a_checklist_may_be_mostly_blank(simulate, load):
    frame = simulate(top=4).with_columns((ITEMS == 4).cast(pl.Int8))
    ticks = frame.with_columns(ITEMS.replace(0, None))
    np.testing.assert_array_equal(load(ticks, omitted="blank").responses, scores_of(frame))


def test_text_answers_need_an_order(simulate, load, refused):
    frame, order = simulate(top=2), ["Never", "Sometimes, perhaps", "Often"]
    text = frame.with_columns(ITEMS.replace_strict(dict(enumerate(order))))
    refused(text, "Q1", "'Never'", "order=")
    refused(text.with_columns(ITEMS.cast(pl.Categorical)), "order=")
    refused(text, "Q1", "'Often'", order=order[:2])
    for study in (load(text, order=order), load(text.with_columns(ITEMS.cast(pl.Enum(order))))):
        np.testing.assert_array_equal(study.responses, scores_of(frame))


def test_an_order_scores_part_credit_and_two_digit_codes(load, refused):
    frame = answers(Q1=[0.0, 0.5, 1.0, 1.0], Q2=[70, 11, 20, 79])
    refused(frame, "Q1", "0.5", "order=")
    study = load(frame, order=["Q1=0,0.5,1", "Q2=70:79,10|11,20"])
    assert study.responses.T.tolist() == [[0, 1, 2, 2], [0, 1, 2, 0]]


def test_a_word_among_scores_is_named(frame, refused, put):
    refused(put(frame, "Q4", "absent"), "Q4", "'absent'", "missing=")


def test_reverse_keyed_items_are_named_and_turned_on_the_scale(simulate, load, refused):
    frame = simulate(n_items=10, top=4).with_columns(pl.col("Q2").clip(1, 4))
    turned = frame.with_columns(ITEMS + 1).with_columns(-pl.col("Q2", "Q5", "Q9") + 6)
    assert turned["Q2"].max() == 4
    refused(turned, "reverse='Q2,Q5,Q9'")
    np.testing.assert_array_equal(load(turned, reverse="Q2,Q5,Q9").responses, scores_of(frame))


def test_half_the_items_reversed(simulate, refused):
    frame = simulate(n_items=8, top=4).with_columns(-pl.col("Q2", "Q4", "Q6", "Q8") + 4)
    refused(frame, "reverse='Q2,Q4,Q6,Q8'")


def test_a_weak_item_is_only_noted(simulate, load):
    noise = np.random.default_rng(1).integers(0, 5, 2000)
    study = load(simulate(n=2000, top=4).with_columns(Q3=noise))
    assert [line.count("Q") for line in study.check if "Weakly" in line and "Q3" in line] == [1]


@pytest.mark.parametrize(("n", "n_items"), [(8, 40), (20, 10), (40, 60), (300, 25)])
@pytest.mark.parametrize(("top", "slope"), [(1, 0), (4, 0), (10, 0), (10, 1.5)])
def test_chance_stops_no_sample(n, n_items, top, slope, simulate, load):
    for seed in range(5):
        assert load(simulate(n, n_items, top, seed, slope)).n_people == n


def test_unrelated_subscales_are_not_reversed(simulate, load):
    for seed in range(1, 6):
        other = simulate(n=1000, top=4, seed=seed).select(ITEMS.name.suffix("b"))
        assert len(load(simulate(n=1000, top=4).hstack(other), scales={"all": "Q*"}).items) == 12


def test_a_total_is_no_item(frame, refused):
    refused(frame.with_columns(Qtotal=pl.sum_horizontal(ITEMS)), "Qtotal", "sum")


def test_a_key_scores_the_original_values(load):
    frame = answers(
        Q1=[1, 2, 4, 4], Q2=["c", "C ", "A", None], Q3=["DB", "b,d", "B", "ABD"], Q4=[0, 1, 2, 1]
    )
    study = load(frame, key={"Q3": "BD", "q2": "C", "Q1": 4})
    assert study.responses.T.tolist() == [[0, 0, 1, 1], [1, 1, 0, -1], [1, 1, 0, 0], [0, 1, 2, 1]]
    assert study.answers.options[:2] == (("1", "2", "4"), ("A", "C"))
    assert (study.answers.key[0], study.answers.options[3]) == (("4",), ())
    assert study.answers.codes[:, 1].tolist() == [1, 1, 0, -1]


@pytest.mark.parametrize(
    "text",
    [
        "item,key\nQ2,A\nQ1,B\n",
        "Q1;B\nQ2;A\n",
        "Q1,Q2\nB,A\n",
        "Key,Topic,Item\nB,x,Q1\nA,y,Q2\n",
        "no,right\nQ1,B\nQ2,A\n",
    ],
)
def test_forms_of_a_key_file(text, load, tmp_path):
    (tmp_path / "key.csv").write_text(text)
    study = load(answers(Q1=list("BAB"), Q2=list("AAC")), key=str(tmp_path / "key.csv"))
    assert study.responses.T.tolist() == [[1, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("key", ["B,A", "BA", ["B", "A|D"], {"Q1": "B", "Q2": ["A", "D"]}])
def test_forms_of_a_key(key, load):
    assert load(answers(Q1=list("BAB"), Q2=list("AAC")), key=key).responses.sum(
        axis=0
    ).tolist() == [2, 2]


def test_a_key_that_does_not_fit_stops(refused):
    frame = answers(Q1=[1, 2, 4, 3], Q2=[2, 2, 3, 1])
    refused(frame, "'Q22'", "Q2", key={"Q1": 4, "Q22": 2})
    refused(frame, "no answer for Q2", key={"Q1": 4})
    refused(frame, "3 answers for 2 items", key=[1, 2, 3])
    refused(frame, "Q1", "D", "nobody chose", key="D,B")
    refused(answers(Q1=[1, 2, 3, 9]), "Q1 has 9", "missing=", key=[2])


def test_groups_that_are_coded_differently_are_refused(frame, load):
    shifted = frame.with_columns(pl.col("^Q.*$") + (pl.col("sex") == "F"))
    with pytest.raises(itemfair.InputError, match=r"Group F never has the lowest .* group M never"):
        load(shifted)
