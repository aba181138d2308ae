"""Starting the app on the loopback address, and leaving nothing behind."""

import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn
from shiny import App
from starlette.routing import Mount, Router

from itemfair.app.guard import Guard
from itemfair.app.page import page
from itemfair.app.session import server
from itemfair.errors import InputError

_LOOPBACK = "127.0.0.1"


def serve(*, port: int, open_browser: bool) -> None:
    """Run until the process is interrupted, terminated or hung up on."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}).", "Leave out --port.") from error
    app = App(page(), server, static_assets={"/static": Path(__file__).parent / "static"})
    root = "/" + secrets.token_hex(8)
    host = f"{_LOOPBACK}:{listener.getsockname()[1]}"
    guard = Guard(Router([Mount(root, app)]), host=host, root=root)
    # Without pings a session outlasts a laptop's sleep.
    config = uvicorn.Config(
        guard, lifespan="off", log_level="warning", ws_ping_interval=None, proxy_headers=False,
        timeout_graceful_shutdown=3,
    )  # fmt: skip
    # Uvicorn raises a signal again once it has stopped, which must not skip the tidying up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with (
        listener,
        tempfile.TemporaryDirectory(prefix="itemfair-") as folder,
        suppress(KeyboardInterrupt),
    ):
        # Shiny's uploads, finished or not, go to the default temporary folder.
        tempfile.tempdir = folder
        address = guard.new_address(single_use=False)
        print(f"The app is at {address}\nKeep this window open. Ctrl+C ends the app.", flush=True)
        if open_browser:
            # Other users of the computer can read the address on the browser's command line.
            once = guard.new_address(single_use=True)
            threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
        uvicorn.Server(config).run([listener])
