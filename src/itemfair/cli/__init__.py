"""The command line. A command's module imports the numeric libraries only when it runs."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, UnusedCliTokensError

import itemfair
from itemfair.errors import ItemfairError

SOME_FAILED, WRONG_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141

app = App(
    name="itemfair",
    help="Tell DIF, bias and impact apart, item by item.",
    version=itemfair.__version__,
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.command("itemfair.cli.demo:demo", name="demo", help="Analyse a simulated example.")
app.command("itemfair.cli.analysis:analyze", name="analyze", help="Give every item a verdict.")
app.command("itemfair.cli.analysis:dif", name="dif", help="Test every item for DIF.")
app.command("itemfair.cli.report:report", name="report", help="Write a report from saved results.")
app.command("itemfair.cli.tasks:run", name="run", help="Carry out a saved specification.")
app.command("itemfair.cli.tasks:simulate", name="simulate", help="Run a simulation study.")
app.command("itemfair.cli.tasks:plan", name="plan", help="Find the sample size for a bias.")
app.command("itemfair.cli.tasks:validate", name="validate", help="Simulate the validity grid.")
app.command("itemfair.cli.tasks:replicate", name="replicate", help="Rerun a published study.")
app.command("itemfair.cli.browser:app", name="app", help="Do the same work in a browser.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status, which is 0 when all was done."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    notices, handler = logging.getLogger("itemfair"), logging.StreamHandler()
    notices.setLevel(logging.INFO)
    notices.addHandler(handler)
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except KeyboardInterrupt:
        print("itemfair: Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except (CycloptsError, ItemfairError) as error:
        print(f"itemfair: {_message(error)}", file=sys.stderr)
        return WRONG_INPUT
    finally:
        notices.removeHandler(handler)


def _message(error: Exception) -> str:
    from itemfair.report.text.phrases import printable

    message = printable(str(error))
    if isinstance(error, UnusedCliTokensError):
        return f"{message} Write a list with no spaces, as a,b, and put quotes around a pattern."
    return message


def start() -> None:
    """The process's entry point."""
    # Importing the numeric libraries makes many objects and no garbage, so collecting is waste.
    gc.set_threshold(200_000)
    try:
        status = main()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would flush once more on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = PIPE_CLOSED
    gc.freeze()
    sys.exit(status)
