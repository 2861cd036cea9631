"""Runs a command on Linux, and reports what it and all its descendants have used, as probe.cts does."""

import ctypes
import json
import os
import platform
import resource
import struct
import subprocess
import sys

REPORT_FD = 3
PR_SET_CHILD_SUBREAPER = 36
PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}

libc = ctypes.CDLL(None)


def open_task_clock():
    """The kernel's count of the CPU time of the programs that this one starts. Negative if refused."""
    software, task_clock, size = 1, 1, 64
    disabled, inherit, exclude_kernel, enable_on_exec = 1, 1 << 1, 1 << 5, 1 << 12
    # This clock counts system time all the same, but only root may leave out `exclude_kernel`.
    flags = disabled | inherit | exclude_kernel | enable_on_exec
    attributes = struct.pack("IIQ24xQ16x", software, size, task_clock, flags)
    return libc.syscall(PERF_EVENT_OPEN.get(platform.machine(), -1), attributes, 0, -1, -1, 0)


# Processes that outlive their parent become children of this one, which waits for them.
libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
clock = open_task_clock()
status = subprocess.call(sys.argv[1:])
try:
    while True:
        os.wait()
except ChildProcessError:
    pass

usage = resource.getrusage(resource.RUSAGE_CHILDREN)
# Only the clock also counts a process that was killed with its sandbox, for which nobody waits.
seconds = struct.unpack("Q", os.read(clock, 8))[0] / 1e9 if clock >= 0 else usage.ru_utime + usage.ru_stime
os.write(REPORT_FD, json.dumps({"cpuMs": 1000 * seconds, "peakBytes": 1024 * usage.ru_maxrss}).encode())
sys.exit(status)
