"""The `slabnet` command, as the wheel installs it."""

import signal
import sys

from slabnet import _native


def main() -> int:
    # The command handles Ctrl-C itself, and would pass it on to Python's handler too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["slabnet", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
