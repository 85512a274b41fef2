"""Loaded by the server under test and its workers: Python's attempts to reach another host are noted and refused."""

import os
import sys
from pathlib import Path


def watch(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1", "localhost", "::1", None):
        with Path(os.environ["FISHBONE_HOME"], "outside.log").open("a", encoding="utf-8") as log:
            print(host, file=log)
        raise OSError(f"{host} is not this machine")


sys.addaudithook(watch)
