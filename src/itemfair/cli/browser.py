"""`itemfair app`."""

from importlib.util import find_spec

from itemfair.errors import ItemfairError


def app(*, port: int = 0, browser: bool = True) -> None:
    """Do the same work in a browser, on this computer alone.

    Parameters
    ----------
    port
        The port on 127.0.0.1; 0 takes a free one.
    browser
        Open the default browser. The address is printed either way.
    """
    if find_spec("shiny") is None:
        raise ItemfairError('The app needs its extra. In the repository, run: pip install ".[app]"')
    from itemfair.app.serve import serve

    serve(port=port, open_browser=browser)
