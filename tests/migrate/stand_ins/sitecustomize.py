"""Keeps an example from Burr itself, from the network and from a browser."""

import sys
import webbrowser

sys.modules["burr"] = None
webbrowser.open = lambda url: True


def _refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("The examples must not reach the network")


sys.addaudithook(_refuse_network)
