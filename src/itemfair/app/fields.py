"""The form as a table. A field's name is the name of the library's option, where there is one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from itemfair.detection.methods import DEFAULT_METHOD, METHODS, find_method
from itemfair.matching.options import METHODS as BALANCINGS

Kind = Literal[
    "file", "text", "lines", "number", "flag", "choice", "radio", "ticks", "column", "columns"
]


@dataclass(frozen=True)
class Field:
    """`when` names another field, and those of its values with which this one shows and counts.

    The choices of a "column" or of "columns" are those of the file, or of the field `among`.
    """

    name: str
    label: str
    kind: Kind
    help: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    default: Any = ""
    when: tuple[str, tuple[str, ...]] | None = None
    among: str = ""


def _balancing_takes(option: str) -> tuple[str, tuple[str, ...]]:
    return "balance", tuple(name for name, (_, taken) in BALANCINGS.items() if option in taken)


def _method_takes(option: str) -> tuple[str, tuple[str, ...]]:
    return "method", tuple(name for name in METHODS if option in find_method(name).options)


_ANALYZE, _DIF = ("verb", ("analyze",)), ("verb", ("dif",))
_CLUSTERED, _REPLICATED = ("design", ("clusters",)), ("design", ("replicates",))
PRESETS = {"timss": "TIMSS or PIRLS", "pisa": "PISA"}

# fmt: off
FILE = Field(
    "file", "Response file", "file",
    "SPSS, Excel, CSV, Stata, SAS or Parquet, with one row for each person.",
)
READING = (
    Field("sheet", "Sheet", "column", "For a workbook with data on several sheets."),
    Field("encoding", "Text encoding", "choice", choices={
        "": "Usual (UTF-8)", "cp1252": "Western Windows (cp1252)", "utf-16": "Unicode (utf-16)",
        "cp1250": "Central European", "cp1251": "Cyrillic", "cp1253": "Greek", "cp1254": "Turkish",
        "cp1255": "Hebrew", "cp1256": "Arabic", "cp1257": "Baltic", "mac-roman": "Western Mac",
        "gb18030": "Simplified Chinese", "cp950": "Traditional Chinese", "cp932": "Japanese",
        "cp949": "Korean",
    }),
    Field("decimal", "Decimal mark", "choice", choices={
        "": "As the file shows", ".": "Point (12.5)", ",": "Comma (12,5)",
    }),
    Field("id", "Person ID", "column", "Needed with a background file, or the long format."),
    Field("background", "Background file", "file", "More columns, joined on the person ID."),
    Field(
        "long", "Long format", "text",
        "If each answer has its own row, type the item column and the answer column: item,score",
    ),
)
VERB = Field("verb", "What do you want to know?", "radio", default="analyze", choices={
    "analyze": "Which items are biased, once the groups' backgrounds are balanced",
    "dif": "Only which items show DIF (needs no covariates)",
})
ITEMS = Field("items", "Items", "ticks", "Hold Shift to tick many at once.", default=())
PATTERN = Field("pattern", "Or type a range or pattern", "text", "Such as Q1:Q25, or M0*, M1*")
GROUPS = (
    Field("group", "Group column", "column"),
    Field("reference", "Reference group", "column", "The group that the others are compared with."),
    Field("focal", "Focal group", "ticks", "One or more. People in no chosen group are left out.",
          default=()),
    Field(
        "covariates", "Covariates", "columns",
        "Background in which the groups differ, such as books at home. Leave out whatever is part "
        "of what the test measures.",
        when=_ANALYZE,
    ),
    Field(
        "categorical", "Covariates that are categories", "columns",
        "Numbers that are only codes, such as region. Text and fully labelled columns already are.",
        when=_ANALYZE, among="covariates",
    ),
)
SCORING = (
    Field(
        "missing", "Missing codes", "lines",
        "These get no score. Type 7,9 for the items, and a line such as AGE=997,999 for another "
        "column. Codes declared in an SPSS file count already.",
    ),
    Field("omitted", "Omitted codes", "lines", "These score 0. Type blank for empty cells."),
    Field(
        "not_reached", "Not-reached codes", "lines",
        "These get no score. Type trailing for all after a person's last answer.",
    ),
    Field(
        "order", "Order of answers", "lines",
        "For answers in words, lowest first: Never,Sometimes,Often",
    ),
    Field("key", "Answer key", "file", "For raw answers: a file with the columns item and key."),
    Field("reverse", "Reversed items", "columns", "Their scale runs the other way.", among="items"),
    Field("pretest", "Pretest items", "columns", "Tested, but not in the score.", among="items"),
    Field("booklet", "Booklet column", "column", "Which form of the test a person took."),
    Field("where", "Keep only rows where", "text", "Such as grade = 8 and age >= 13"),
    Field("distractors", "Also test the key's wrong options", "flag", default=False),
)
DESIGN = Field("design", "Survey design", "choice", choices={
    "": "None: everyone counts once", **PRESETS,
    "clusters": "Weights, strata or clusters", "replicates": "Other replicate weights",
})
SAMPLING = (
    Field("weights", "Weight", "column", when=("design", ("clusters", "replicates"))),
    Field("strata", "Strata", "column", when=_CLUSTERED),
    Field("cluster", "Cluster", "column", "Such as the school.", when=_CLUSTERED),
    Field("replicates", "Replicate weights", "text", "Such as rep*", when=_REPLICATED),
    Field("replicate_method", "Replicate method", "choice", when=_REPLICATED, choices={
        "": "", "jk1": "Jackknife (jk1)", "jk2": "Paired jackknife (jk2)", "bootstrap": "Bootstrap",
        "brr": "Balanced repeated (brr)", "sdr": "Successive differences (sdr)",
    }),
    Field("fay", "Fay's factor", "number", when=("replicate_method", ("brr",))),
)
BALANCING = (
    Field("procedure", "Procedure", "choice", default="latent", when=_ANALYZE, choices={
        "latent": "Latent test (recommended)", "wu2017": "The equations of Wu et al. (2017)",
    }),
    Field("balance", "Balance by", "choice", default="full", when=_ANALYZE, choices={
        name: title[0].upper() + title[1:] for name, (title, _) in BALANCINGS.items()
    }),
    Field(
        "caliper", "Caliper", "number", "The farthest that partners may be apart, in SDs.",
        when=_balancing_takes("caliper"),
    ),
    Field("exact", "Match exactly on", "columns", when=_balancing_takes("exact")),
    Field("n_strata", "Number of strata", "number", when=_balancing_takes("n_strata")),
    Field("squares", "Add squares of covariates", "flag", default=False, when=_ANALYZE),
    Field("interactions", "Add products of covariates", "flag", default=False, when=_ANALYZE),
)
METHOD = Field(
    "method", "Method", "ticks", "If in doubt, keep the first. Tick several to compare them.",
    when=_DIF,
    choices={name: find_method(name).title for name in METHODS}, default=(DEFAULT_METHOD,),
)
TESTING = (
    Field("alpha", "Significance level", "number", "0.05 if empty."),
    Field("adjust", "Adjust for many items", "choice", choices={
        "": "As the method does", "bh": "Benjamini-Hochberg", "holm": "Holm", "none": "Not at all",
    }),
    Field(
        "anchors", "Anchors", "columns", "Items known to be fair. If empty, itemfair finds them.",
        among="items",
    ),
    Field("purify", "Purification", "choice", when=_DIF, choices={
        "": "As the method does",
        **{scheme: scheme for name in METHODS for scheme in find_method(name).schemes},
    }),
    Field("score", "Match on", "column", "In place of the total.", when=_method_takes("score")),
    Field("cut_score", "Pass mark", "number", "The lowest passing total.", when=_ANALYZE),
    Field("bundles", "Bundles of items", "lines", "A line each, such as algebra=Q1:Q5"),
)
FORMATS = Field(
    "formats", "Besides the report and the Excel workbook, make", "ticks", default=("docx",),
    choices={"docx": "Word tables in APA style", "svg": "SVG figures", "png": "PNG figures"},
)
ITEM_TEXT = Field(
    "item_text", "Item texts", "file", "For the report: a file with the columns item and text.",
)
FIELDS = {
    each.name: each
    for each in (
        FILE, *READING, VERB, ITEMS, PATTERN, *GROUPS, *SCORING, DESIGN, *SAMPLING, *BALANCING,
        METHOD, *TESTING, FORMATS, ITEM_TEXT,
    )
}
# fmt: on
