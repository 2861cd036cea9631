"""Runs a shell command as a piece of code, so that it has the same sandbox and limits."""

import os
import subprocess
import sys


def run(command, folder):
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    try:
        status = subprocess.call([shell, "-c", "--", command], cwd=folder)
    except KeyboardInterrupt:
        status = 1  # It reached a limit, and a traceback of this file would only mislead.
    sys.exit(status if status >= 0 else 128 - status)
