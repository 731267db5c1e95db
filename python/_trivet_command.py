"""Starts the trivet program. It lies outside the package, whose import it does not need."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "trivet", "trivet")
    os.execv(program, ["trivet", *sys.argv[1:]])
