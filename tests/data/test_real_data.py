import numpy as np
import pytest

import itemfair

DEPRESSION = {"items": "DPQ010:DPQ090", "group": "MIALANG", "focal": 2}
CALLS = {
    "mathexam14w.csv": (
        (729, 13),
        {"items": "quad:lagrange", "group": "group", "focal": 2, "covariates": "tests:attempt"},
    ),
    "hci_full.csv": (
        (669, 20),
        {
            "items": "QR*",
            "group": "EnglishF",
            "focal": "no",
            "covariates": "major,yearc5,typeS,typeSCH",
        },
    ),
    "msatb.csv": ((1407, 20), {"items": "Item*", "group": "gender", "focal": 1}),
    "verbal.csv": (
        (316, 24),
        {"items": "S*", "group": "Gender", "focal": 1, "covariates": "Anger"},
    ),
    "verbal_poly.csv": ((316, 24), {"items": "S*", "group": "gender", "focal": "male"}),
    "promis_anxiety.csv": ((766, 29), {"items": "R1:R29", "group": "gender", "focal": 1}),
    "pisa2000_deu_read.csv": (
        (1095, 26),
        {
            "items": "R*",
            "group": "female",
            "focal": 1,
            "covariates": "HISEI,AGE",
            "missing": {"HISEI": [97, 99], "AGE": "997:"},
            "replicates": "pisa",
        },
    ),
    "nhanes2017_phq9.csv": (
        (5093, 9),
        {
            **DEPRESSION,
            "covariates": "RIDAGEYR,RIAGENDR,DMDEDUC2,INDFMPIR",
            "missing": ["7,9", "DMDEDUC2=7,9"],
            "weights": "WTMEC2YR",
            "strata": "SDMVSTRA",
            "cluster": "SDMVPSU",
        },
    ),
    "fims.csv": ((6371, 14), {"items": "M1*", "group": "country", "focal": 2, "covariates": "SEX"}),
    "pirls2011.csv": (
        (3480, 35),
        {
            "items": "R31*",
            "group": "country",
            "reference": "AUT",
            "focal": "DEU,FRA,NLD",
            "omitted": 9,
            "weights": "studwgt",
        },
    ),
    "bfi.csv": (
        (2800, 25),
        {
            "scales": {name: f"{name}1:{name}5" for name in "ACENO"},
            "reverse": "A1,C4,C5,E1,E2,O2,O5",
            "group": "gender",
            "focal": 2,
            "covariates": "age,education",
        },
    ),
    "spisa.csv": (
        (1075, 45),
        {"items": "q*", "group": "gender", "focal": "female", "covariates": "age,elite,spon"},
    ),
    "timss2023_nzl_g8_scored.csv": (
        (3885, 201),
        {
            "items": "ME*,MQ*",
            "group": "ITSEX",
            "focal": 1,
            "covariates": "BSBG04,BSDGEDUP,BSBG05A,BSBM30A,BSBGSLM,BSBGSVM,BSBGSCM,BSBG16B",
            "booklet": "IDBOOK",
            "replicates": "timss",
        },
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_one_call_loads_the_file_as_it_is(name, shared):
    shape, options = CALLS[name]
    assert itemfair.load(shared / "data" / name, **options).responses.shape == shape


@pytest.mark.parametrize(
    ("raw", "key", "scored"),
    [
        ("hci_full.csv", "hci_key.csv", "hci_full.csv"),
        ("msatb_raw.csv", "msatb_key.csv", "msatb.csv"),
    ],
)
def test_raw_answers_with_the_key_equal_the_scored_columns(raw, key, scored, shared):
    data, options = shared / "data", CALLS[scored][1]
    study = itemfair.load(data / raw, **{**options, "items": None}, key=data / key, omitted="blank")
    np.testing.assert_array_equal(
        study.responses, itemfair.load(data / scored, **options).responses
    )


@pytest.mark.parametrize("name", ["DPQ_J.xpt", "DPQ_J.sav"])
def test_sas_and_spss_files_with_a_background_file(name, shared, assert_same):
    whole, options = shared / "data" / "nhanes2017_phq9.csv", {**DEPRESSION, "missing": [7, 9]}
    joined = itemfair.load(shared / "data" / name, background=whole, id="SEQN", **options)
    assert_same(joined, itemfair.load(whole, **options))


def test_two_digit_scoring_codes_of_a_real_spss_file(shared):
    path = shared / "data" / "bsrnzlm7.sav"
    options = {"items": "MPR*", "group": "IDBOOK", "reference": "Booklet 02", "focal": 1}
    with pytest.raises(itemfair.InputError, match="order="):
        itemfair.load(path, **options)
    study = itemfair.load(path, order="70:79,10:19,20:29", omitted="Omitted or invalid", **options)
    assert (study.labels, study.max_scores.max()) == (("Booklet 02", "Booklet 01"), 2)
