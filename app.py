"""Starts the page."""

import sys

from fishbone.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["serve", *sys.argv[1:]]))
