"""`itemfair.load`: from a file or a frame to a checked study."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import itemfair
from itemfair.data.names import Names
from itemfair.options import DESIGN, FILES, ROLES, SCORING, Option, public

_ENCODINGS = {
    "": "Usual (UTF-8)", "cp1252": "Western Windows (cp1252)", "utf-16": "Unicode (utf-16)",
    "cp1250": "Central European", "cp1251": "Cyrillic", "cp1253": "Greek", "cp1254": "Turkish",
    "cp1255": "Hebrew", "cp1256": "Arabic", "cp1257": "Baltic", "mac-roman": "Western Mac",
    "gb18030": "Simplified Chinese", "cp950": "Traditional Chinese", "cp932": "Japanese",
    "cp949": "Korean",
}  # fmt: skip
_SCORINGS = {"": "As the fields here say", "iea": "TIMSS or PIRLS, from the file's labels"}
_MARKS = {"": "As the file shows", ".": "Point (12.5)", ",": "Comma (12,5)"}
_REPLICATES = {
    "": "", "jk1": "Jackknife (jk1)", "jk2": "Paired jackknife (jk2)", "bootstrap": "Bootstrap",
    "brr": "Balanced repeated (brr)", "sdr": "Successive differences (sdr)",
}  # fmt: skip


@public
def load(
    source: Any,
    *,
    items: Annotated[Names | None, Option(ROLES, kind="columns")] = None,
    scales: Annotated[Any, Option(SCORING, "Scales", "lines")] = None,
    group: Annotated[Names, Option(ROLES, "Group column", "column")],
    reference: Annotated[Any, Option(ROLES, "Reference group", "labels")] = None,
    focal: Annotated[Any, Option(ROLES, "Focal group", "labels")] = None,
    covariates: Annotated[Names | None, Option(ROLES, kind="columns")] = None,
    categorical: Annotated[Names | None, Option(ROLES, "Categorical covariates", "columns")] = None,
    missing: Annotated[Any, Option(SCORING, "Missing codes", "lines")] = None,
    omitted: Annotated[Any, Option(SCORING, "Omitted codes", "lines")] = None,
    not_reached: Annotated[Any, Option(SCORING, "Not-reached codes", "lines")] = None,
    order: Annotated[Any, Option(SCORING, "Order of answers", "lines")] = None,
    key: Annotated[Any, Option(SCORING, "Answer key", "file")] = None,
    scoring: Annotated[Literal["iea"] | None, Option(SCORING, choices=_SCORINGS)] = None,
    reverse: Annotated[Names | None, Option(SCORING, "Reversed items", "items")] = None,
    pretest: Annotated[Names | None, Option(SCORING, "Pretest items", "items")] = None,
    booklet: Annotated[str | None, Option(SCORING, "Booklet column", "column")] = None,
    where: Annotated[
        str | Mapping[str, Any] | None, Option(SCORING, "Keep only rows where")
    ] = None,
    distractors: Annotated[bool | None, Option(SCORING, "Also test the wrong options")] = None,
    as_is: Annotated[Names | None, Option(SCORING, "Columns meant as they are", "columns")] = None,
    sheet: Annotated[str | None, Option(FILES)] = None,
    encoding: Annotated[str | None, Option(FILES, "Text encoding", choices=_ENCODINGS)] = None,
    decimal: Annotated[str | None, Option(FILES, "Decimal mark", choices=_MARKS)] = None,
    id: Annotated[str | None, Option(FILES, "Person ID", "column")] = None,
    background: Annotated[Any, Option(FILES, "Background file", "file")] = None,
    long: Annotated[Names | None, Option(FILES, "Long format")] = None,
    weights: Annotated[str | None, Option(DESIGN, "Weight", "column")] = None,
    strata: Annotated[str | None, Option(DESIGN, kind="column")] = None,
    cluster: Annotated[str | None, Option(DESIGN, kind="column")] = None,
    replicates: Annotated[Names | None, Option(DESIGN, "Replicate weights")] = None,
    replicate_method: Annotated[str | None, Option(DESIGN, choices=_REPLICATES)] = None,
    fay: Annotated[float | None, Option(DESIGN, "Fay's factor")] = None,
) -> "itemfair.Study":
    """Read, score and check the answers of two or more groups. Print the study to see how.

    Parameters
    ----------
    source : path or frame
        A text, Excel, SPSS, Stata, SAS, R or Parquet file, which may be zipped, or
        a pandas or Polars frame.
    items : str or list of str, optional
        The item columns: names, a pattern such as M0*, or a range such as Q1:Q25. By default, the
        items of the scales, of the key, of a long file or of IEA's labels. A column may hold a
        string of answers.
    scales : dict, list of str or path, optional
        Sets of items that each measure a trait of their own, as anxiety=A1:A5, or a file with the
        columns item and scale. A key file may have that column too.

        A dictionary has each scale's items by its name.
    group : str or list of str
        The column that holds the groups. Several are crossed, with labels such as F/French.
    reference : label, optional
        The group that the others are compared with. With two groups, naming either is enough.
        1|2 pools two labels.
    focal : label or list of labels, optional
        One or more groups to compare with it. People of other groups are left out.
    covariates : str or list of str, optional
        Background in which the groups differ, such as books at home. Leave out whatever is part of
        what the test measures.
    categorical : str or list of str, optional
        Covariates whose numbers are only codes, such as region. Text and fully labelled columns are
        categories already.
    missing : str, list or dict, optional
        Codes that get no score: 7,9 for the items, and AGE=997,999 for a named column. Codes
        declared in an SPSS file count already.

        A list holds codes for the items, and a dictionary codes by column.
    omitted : str, list or dict, optional
        Codes for skipped items, which score 0. The word blank stands for empty cells.
    not_reached : str, list or dict, optional
        Codes for items not reached, which get no score. The word trailing stands for all after a
        person's last answer.
    order : str, list or dict, optional
        Answers from lowest to highest: Never,Sometimes,Often.

        A dictionary has them by item.
    key : path, frame, dict or list, optional
        For raw answers: a file with the columns item and key, or the answers in item order.
        With a booklet column as well, it has a key for each version.
    scoring : {"iea"}, optional
        iea scores a TIMSS or PIRLS file from its value labels.
    reverse : str or list of str, optional
        Items whose scale runs the other way.
    pretest : str or list of str, optional
        Items that are tested but stay out of the score.
    booklet : str, optional
        The column that says which form of the test a person took.
    where : str or dict, optional
        A filter on rows, such as grade = 8 and age >= 13.

        A dictionary has the values to keep by column.
    distractors : bool, optional
        Also test each wrong option of the items that have a key.
    as_is : str or list of str, optional
        Columns that a check has stopped at, and that are meant as they are.
    sheet : str, optional
        The sheet to read, where a workbook has data on several, or the table of an R workspace.
    encoding : str, optional
        The text encoding, where it is not UTF-8.
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves it in doubt.
    id : str, optional
        The column that tells people apart. A background file and the long format need it.
        Someone who is in several groups, as at two times, counts as one cluster.

        It may be a named index of a pandas frame.
    background : path or frame, optional
        A second file with more columns, joined on the ID.
    long : str or list of str, optional
        For a file with a row an answer: the item column and the answer column, as item,score.
    weights : str, optional
        The column of sampling weights.
    strata : str, optional
        The column of sampling strata.
    cluster : str, optional
        The column of primary sampling units, such as schools.
    replicates : str or list of str, optional
        The columns of replicate weights, such as rep*, or timss or pisa for those of that survey.
    replicate_method : {"jk1", "jk2", "brr", "bootstrap", "sdr"}, optional
        How those columns were made: jk1, jk2, brr, bootstrap or sdr.
    fay : float, optional
        Fay's factor of balanced repeated replicates, such as 0.5.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        If the data or an option is wrong or in doubt. The message gives the remedy.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemfair
    >>> answers = {"sex": list("FMFM"), "Q1": list("ABAA"), "Q2": list("CCDC")}
    >>> frame = pd.DataFrame(answers, index=pd.Index([11, 12, 13, 14], name="pupil"))
    >>> study = itemfair.load(frame, items="Q*", key="A,C", group="sex", focal="F", id="pupil")
    >>> study.responses.tolist()
    [[1, 1], [0, 1], [1, 0], [1, 1]]
    """
    given = {name: value for name, value in locals().items() if name != "source"}

    from itemfair.data.load import load_study

    return load_study(source, given)
