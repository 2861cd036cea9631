"""Runs a shell command as a piece of code, so that it has the same sandbox and limits."""

import os
import subprocess
import sys
import threading

DRAIN_SECONDS = 0.5


def relay(pipe):
    for chunk in iter(lambda: os.read(pipe, 65536), b""):
        while chunk:
            chunk = chunk[os.write(1, chunk) :]


def run(command, folder):
    os.chdir(folder)
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    # Our own output is a socket, which Linux will not open as /dev/stderr. So a pipe comes between.
    child = subprocess.Popen(
        [shell, "-c", "--", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    copier = threading.Thread(target=relay, args=[child.stdout.fileno()], daemon=True)
    copier.start()
    status = child.wait()
    copier.join(DRAIN_SECONDS)
    sys.exit(status if status >= 0 else 128 - status)
