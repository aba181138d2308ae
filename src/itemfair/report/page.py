"""report.html: one file that loads nothing."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from itemfair.report.document import Section
from itemfair.report.figures import image


def page(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("itemfair.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["svg"] = lambda plot: b64encode(image(plot.draw(), "svg")).decode()
    return environment.get_template("report.html").render(title=title, sections=sections)
