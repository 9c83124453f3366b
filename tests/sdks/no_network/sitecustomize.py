"""On a process's path, this stops an SDK that goes past its mock transport."""

import sys


def refuse_connections(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise RuntimeError(f"The tests open no connection, but {event} was called")


sys.addaudithook(refuse_connections)
