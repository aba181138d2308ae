"""Results and readers for the tests of reports."""

import re
from base64 import b64decode
from functools import cache
from html.parser import HTMLParser

import numpy as np
import polars as pl

import itemfair

HOSTILE_ITEMS = [
    '=HYPERLINK("x")',
    "<script>window.ran=1</script>",
    r"$\nosuch_1$",
    "<r><t>x</t></r>",
    '"><img src=x onerror="window.ran=1">',
    "../{{ 7*7 }}\x1b[31m",
    "問題 " + "very long name " * 12 + "end",
]
HOSTILE_GROUPS = ("_</title><b>$a^$", "@SUM(1) & `id` $(id)")


def frame_of(n_people=1500, n_items=10, **options):
    """Columns Q1..., group (reference, focal) and two covariates, x and y."""
    options = {"biased": 2, "bias": 1.2, "impact": 0.4, "covariates": 2, "seed": 3} | options
    study = itemfair.simulate(n_people, n_items, **options)
    names = dict(zip((each.name for each in study.covariates), "xy", strict=True))
    return study.to_frame().rename(names)


def study_of(frame, **options):
    options = {"items": "Q*", "group": "group", "focal": "focal", "covariates": "x,y"} | options
    return itemfair.load(frame, **options)


@cache
def analysed():
    return itemfair.analyze(study_of(frame_of()))


def hostile_study():
    frame = frame_of(n_items=len(HOSTILE_ITEMS))
    groups = np.where(frame["group"] == "focal", *HOSTILE_GROUPS[::-1])
    frame = frame.with_columns(group=pl.Series(groups))
    frame = frame.rename({f"Q{k}": name for k, name in enumerate(HOSTILE_ITEMS, 1)})
    frame = frame.rename({"group": "<i>g</i>", "x": "+<u>$x_$</u>"})
    covariates = ["+<u>$x_$</u>", "y"]
    return itemfair.load(
        frame, items=HOSTILE_ITEMS, group="<i>g</i>", focal=HOSTILE_GROUPS[1], covariates=covariates
    )


class Page(HTMLParser):
    """A saved report: its `text`, its `tags`, and the text of each element that has an id."""

    def __init__(self, folder):
        super().__init__()
        self.source = (folder / "report.html").read_text(encoding="utf-8")
        self.text, self.tags, self.by_id, self._id = "", [], {}, None
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("pre", "article"):
            self._id = dict(attributes)["id"]

    def handle_endtag(self, tag):
        if tag in ("pre", "article"):
            self._id = None

    def handle_data(self, data):
        data = data.replace("\xa0", " ")
        self.text += data
        if self._id:
            self.by_id[self._id] = self.by_id.get(self._id, "") + data

    @property
    def images(self):
        return [b64decode(code) for code in re.findall(r'base64,([^"]+)"', self.source)]
