"""Nothing is a number, a range or a pattern because it looks like one."""

import numpy as np
import polars as pl
import pytest

import itemfair


def marked(load, cells, key, **options):
    frame = pl.DataFrame({"sex": np.resize(["F", "M"], len(cells)), "Q1": cells})
    return load(frame, key={"Q1": key}, **options).responses[:, 0].tolist()


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("1:2", ["1:2", " 1:2"], ["2", "1", "2:1", "1/2"]),
        ("1.10", ["1.10"], ["1.1", "1.2"]),
        ("007", ["007"], ["7", "70"]),
        ("1,3", ["1,3"], ["1.3", "13", "2,3"]),
        ("1e3", ["1E3"], ["1000"]),
        (4, ["4", "4.0"], ["40", "3"]),
        ("|x|", ["|x|"], ["x"]),
        ("NA|None", ["NA", "none"], ["x"]),
        ("BD", ["DB", "b, d"], ["B", "?", "don't know"]),
        ("2\u00b3", ["2\u00b3"], ["23", "Na"]),
        ("bad", ["Bad"], ["dab"]),
    ],
)
def test_an_answer_meets_the_key_as_text(key, right, wrong, load):
    assert marked(load, right + wrong, key) == [1] * len(right) + [0] * len(wrong)


def test_an_answer_that_is_the_keys_number_in_another_spelling_is_named(load):
    frame = pl.DataFrame({"sex": list("FMFM"), "Q1": ["0.5", "0.50", "2", "0.5"]})
    assert "0.50 (1 person) is spelt otherwise" in repr(load(frame, key=[0.5]))
    with pytest.raises(itemfair.InputError, match=r"make the key 0\.500\|0\.5\|0\.50"):
        load(frame, key=["0.500"])
    assert marked(load, [0.5, 2.0], "0.50") == [1, 0]


def test_a_key_meets_answers_with_a_decimal_comma(load, tmp_path):
    (path := tmp_path / "a.csv").write_text("sex;Q1;Q2\nF;2,5;4,0\nM;3,5;5,0\n")
    assert load(path, key=[2.5, 4]).responses.tolist() == [[1, 1], [0, 0]]


def test_a_key_that_is_one_answers_code_and_anothers_label_stops(doubted, spss):
    frame = pl.DataFrame({"sex": list("FMFM"), "Q1": [1, 2, 3, 4]})
    doubted(spss(frame, {1: "2", 2: "4", 3: "6", 4: "8"}), "Q1", "2 '4'", key=[4])


@pytest.mark.parametrize("order", [["1:2", "2", "2:1"], ["x=1", "x=2", "a|b"]])
def test_an_order_takes_answers_that_look_like_ranges_and_rules(order, load):
    frame = pl.DataFrame({"sex": list("FMF"), "Q1": order})
    assert load(frame, order=order).responses[:, 0].tolist() == [0, 1, 2]


def test_a_list_of_ticked_options_is_no_decimal(frame, load, refused, tmp_path):
    path, ticks = tmp_path / "a.csv", ["1", "2", "3", "1,3", "2,3"]
    frame.with_columns(devices=pl.Series(ticks * 60)).write_csv(path)
    refused(path, "devices", "'1,3'", "categorical=", "decimal=", covariates="devices,age")
    assert load(path, covariates="devices", categorical="devices").covariates[0].levels == tuple(
        ticks
    )
    assert load(path, covariates="devices", decimal=",").covariates[0].values[3] == 1.3
    frame.with_columns(grade=pl.Series(["1,7", "1,3", "2,7"] * 100)).write_csv(path)
    assert load(path, covariates="grade").covariates[0].values[1] == 1.3


def test_one_odd_cell_changes_nobody_elses_number(frame, refused, put, tmp_path):
    measures = frame.with_columns(x=pl.Series([f"{1 + k / 1000:.3f}" for k in range(300)]))
    put(measures, "x", "1,0").write_csv(tmp_path / "a.csv")
    refused(tmp_path / "a.csv", "x", "'1,0'", covariates="x")


@pytest.mark.parametrize(("slip", "options"), [(0, {}), (6, {"reverse": "Q2"})])
def test_one_odd_cell_moves_nobody_elses_score(slip, options, simulate, put, doubted):
    frame = simulate(top=4).with_columns(pl.col("^Q.*$") + 1)
    frame = frame.with_columns(Q2=6 - pl.col("Q2")) if options else frame
    doubted(put(frame, "Q2", slip), f"Q2 has {slip} (1 person)", "1 to 5", **options)


def test_labels_and_item_codes_are_not_merged_as_numbers(simulate, load):
    frame, codes = simulate(n_items=4).with_row_index("id"), ["001", "1.1", "1.10", "1e3"]
    frame = frame.with_columns(pl.col("sex").replace({"F": "1.10", "M": "1.1"}))
    frame = frame.with_columns(form=pl.Series(["2.1", "2.10", "02"] * 100))
    long = frame.rename(dict(zip(frame.columns[4:8], codes, strict=True))).unpivot(
        codes, index=["id", "sex", "form"]
    )
    options = {"items": None, "id": "id", "long": "variable,value", "focal": "1.10"}
    study = load(long, covariates="form", categorical="form", **options)
    assert (sorted(study.items), study.labels) == (codes, ("1.1", "1.10"))
    assert len(study.covariates[0].levels) == 3
    for form in ("2.1", "2.10", "02", "2"):
        assert load(long, where=f"form = {form}", **options).n_people == 100


def test_a_pattern_takes_another_case_only_where_it_continues_the_numbers(frame, load):
    assert load(frame.rename({"Q3": "q3"})).items == ("Q1", "Q2", "q3", "Q4", "Q5", "Q6")
    study = load(frame.with_columns(quality=1, q7_time=2))
    assert len(study.items) == 6
    assert "letter case: quality, q7_time." in repr(study)
    assert len(load(frame.with_columns(q1=1, q7=1)).items) == 6


def test_brackets_in_a_pattern_are_brackets(frame, load):
    names = {f"Q{j}": f"Task {j}? [Score]" for j in range(1, 7)}
    frame = frame.rename(names).with_columns(Female=pl.col("sex") == "F", Mobile=1)
    assert load(frame, items="*[Score]").items == tuple(names.values())


def test_names_that_polars_reads_as_patterns_go_through_a_whole_run(frame, tmp_path):
    frame = frame.with_columns(id=pl.int_range(300), w=1 + pl.int_range(300) % 2, by=1)
    names = {
        "Q1": "^a$",
        "Q2": "*",
        "sex": "^s$",
        "age": "^.*$",
        "id": "^i$",
        "w": "^w$",
        "by": "^b$",
    }
    text = frame.write_csv(include_header=False)
    header = ",".join(names.get(name, name) for name in frame.columns)
    (tmp_path / "a.csv").write_text(f"{header}\n{text}")
    items = ["^a$", "*", "Q3", "Q4", "Q5", "Q6"]
    roles = {"items": items, "group": "^s$", "focal": "F", "id": "^i$", "weights": "^w$"}
    spec = {"format": 2, "files": [str(tmp_path / "a.csv")], "by": "^b$", "analyze": {}}
    spec |= {"load": roles | {"covariates": ["^.*$"]}, "dif": {"method": "mh", "score": "^.*$"}}
    batch = itemfair.run(spec | {"save": {"formats": "xlsx"}}, out=tmp_path / "out", workers=1)
    assert batch.table["item"].to_list() == items * 2


def test_one_list_in_falling_order_does_not_make_the_others_decimals(frame, put, load):
    frame = frame.with_columns(x=pl.Series(["1", "2", "1,2", "1,3", "2,3"] * 60))
    assert load(put(frame, "x", "3,1"), covariates="x").covariates[0].levels[-1] == "3,1"


def test_names_with_commas_can_stand_in_a_list(frame, load):
    frame = frame.rename({"Q1": "Q1, raw", "Q2": "Q2, raw"})
    assert load(frame, items="Q1, raw,Q2, raw,Q3").items == ("Q1, raw", "Q2, raw", "Q3")
