"""Serve the tracked runs as live pages, on this machine only."""

import argparse
import gc
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress

from typedburr.cli._streams import emit
from typedburr.cli._tracked import add_storage_dir, archive_of
from typedburr.ui import create_app, missing_extra

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 7241


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_storage_dir(parser)
    meaning = f"0 for any free one (default: {_USUAL_PORT}, if that is free)"
    parser.add_argument("--port", type=int, metavar="N", help=meaning)
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> int:
    try:
        import uvicorn

        from typedburr.ui.server import guarded
    except ImportError:
        arguments.refuse(str(missing_extra()))
    token = secrets.token_urlsafe(24)
    app = guarded(create_app(archive_of(arguments).place.address), token)
    try:
        listener = _listen(arguments.port)
    except (OSError, OverflowError) as error:
        arguments.refuse(f"Port {arguments.port} cannot be used ({error}); pass another, or 0")
    address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
    emit(f"The UI is at {address}\nCtrl-C stops it.\n")
    if not arguments.no_open:  # a browser in the terminal would not return
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    config = uvicorn.Config(app, lifespan="off", ws="none", log_level="warning", access_log=False)
    gc.set_threshold(200_000)  # or a third of the time to open a long run goes to collections
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    return 0


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return _listen(_USUAL_PORT)
    listener = socket.create_server((_LOOPBACK, port or 0))
    # Its connections inherit this. Without it, each answer's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
