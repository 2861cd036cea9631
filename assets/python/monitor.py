"""Keeps one interpreter within its limits, pauses it between calls, and leaves no process behind.

Standard input brings each call: a line with the code's bytes and its milliseconds, then the code.
The input's end means that the caller has gone, or wants a stop. Standard output takes each reply:
a line such as "exit 0 kept 12", which says how the code ended, whether the interpreter is kept or
gone, and how many bytes were printed, then those bytes.
"""

import os
import resource
import select
import signal
import stat
import sys
import time

CHECK_SECONDS = 0.1
# Code that is asked to stop is asked again this often, and is killed when it has had its grace.
ASK_AGAIN_SECONDS = 0.5
GRACE_SECONDS = 2
PAUSE_SECONDS = 1
CHUNK_BYTES = 65536
BLOCK_BYTES = 512
PAGE_BYTES = resource.getpagesize()
PR_SET_CHILD_SUBREAPER = 36
IS_LINUX = sys.platform == "linux"
LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")
# The states of a process that is stopped or dead.
STILL = "TtZX"

arguments = iter(sys.argv[1:])
interpreter_source = next(arguments)
output_bytes, memory_bytes, file_bytes, max_processes, folder_count = (
    int(next(arguments)) for _ in range(5)
)
# The limit's name, the most bytes, the most entries and the path of each folder to watch.
folders = [[next(arguments) for _ in range(4)] for _ in range(folder_count)]
script, *command = arguments
scratch = os.path.dirname(script)


def adopt_orphans():
    """Keeps daemons among our descendants. Process 1 adopts them without asking."""
    if not IS_LINUX or os.getpid() == 1:
        return
    try:
        import ctypes
    except ImportError:
        return
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def lower_limit(kind, value):
    try:
        resource.setrlimit(kind, (value, value))
    except (ValueError, OSError):
        pass  # The system's own limit is lower still, or it has none of this kind.


def become_the_interpreter(calls, statuses, output):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.set_inheritable(calls, True)
    os.set_inheritable(statuses, True)
    os.environ["MONITOR_PIPES"] = "%d %d" % (calls, statuses)
    lower_limit(resource.RLIMIT_DATA, memory_bytes)
    lower_limit(resource.RLIMIT_FSIZE, file_bytes)
    lower_limit(resource.RLIMIT_CORE, 0)
    # Until the interpreter is ready to be interrupted.
    signal.signal(signal.SIGXCPU, signal.SIG_IGN)
    os.execvp(command[0], command + [script])


def read_proc(pid, name):
    try:
        with open("/proc/%s/%s" % (pid, name), "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""  # The process has just ended.


def candidates():
    """The ids of our descendants, or of all processes where Linux does not list children."""
    if not LISTS_CHILDREN or os.getpid() == 1:
        return filter(str.isdigit, os.listdir("/proc"))
    found = [os.getpid()]
    for pid in found:
        for thread in names_in("/proc/%d/task" % pid):
            found.extend(map(int, read_proc(pid, "task/%s/children" % thread).split()))
    return found[1:]


def process_table():
    """Yields the id, the parent's id, the state and the resident bytes of each process."""
    if IS_LINUX:
        for pid in candidates():
            fields = read_proc(pid, "stat").rpartition(b")")[2].decode().split()
            if fields:
                yield int(pid), int(fields[1]), fields[0], int(fields[21]) * PAGE_BYTES
    else:
        with os.popen("echo $$; exec /bin/ps -A -o pid= -o ppid= -o state= -o rss=") as rows:
            own = int(next(rows))
            for pid, parent, state, kilobytes in map(str.split, rows):
                if int(pid) != own:
                    yield int(pid), int(parent), state[0], int(kilobytes) * 1024


def descendants():
    """Maps each process below this one to its state and its resident bytes."""
    children = {}
    for pid, parent, *facts in process_table():
        children.setdefault(parent, []).append((pid, facts))
    found = {}
    waiting = [os.getpid()]
    while waiting:
        for pid, facts in children.pop(waiting.pop(), []):
            found[pid] = facts
            waiting.append(pid)
    return found


def awake_in(family):
    return [pid for pid, (state, _) in family.items() if state not in STILL]


def send(pids, number):
    for pid in pids:
        try:
            os.kill(pid, number)
        except OSError:
            pass  # It has just ended.


def fair_share(pid, resident):
    """Counts a page that forked processes share once among them. It is slow to ask."""
    for line in read_proc(pid, "smaps_rollup").splitlines():
        if line.startswith(b"Pss:"):
            return int(line.split()[1]) * 1024
    return resident


def names_in(folder):
    try:
        if not os.access(folder, os.R_OK | os.X_OK):
            os.chmod(folder, stat.S_IRWXU)
        return os.listdir(folder)
    except OSError:
        return []  # It has just been removed.


def size_of(status):
    return max(status.st_size, status.st_blocks * BLOCK_BYTES)


def measure(root):
    """Returns the bytes and the number of entries below `root`. It follows no link."""
    size = entries = 0
    waiting = [root]
    for folder in waiting:
        for name in names_in(folder):
            path = os.path.join(folder, name)
            entries += 1
            try:
                status = os.lstat(path)
            except OSError:
                continue
            if stat.S_ISDIR(status.st_mode):
                waiting.append(path)
            else:
                size += size_of(status)
    return size, entries


def deleted_bytes(root, family):
    """A deleted file takes its space for as long as it is open. Only Linux shows such files."""
    sizes = {}
    for pid in family:
        try:
            for number in os.listdir("/proc/%d/fd" % pid):
                link = "/proc/%d/fd/%s" % (pid, number)
                status = os.stat(link)
                if status.st_nlink == 0 and os.readlink(link).startswith(root + "/"):
                    sizes[status.st_ino] = size_of(status)
        except OSError:
            pass
    return sum(sizes.values())


def ceiling_of(name, max_bytes, max_entries, path):
    """In a folder that is over its limit already, code must still be able to delete."""
    size, entries = measure(path)
    return name, max(size, int(max_bytes)), max(entries, int(max_entries)), os.path.realpath(path)


def broken_limit(family, ceilings):
    if len(family) > max_processes:
        return "processes"
    if sum(resident for _, resident in family.values()) > memory_bytes:
        if sum(fair_share(pid, resident) for pid, (_, resident) in family.items()) > memory_bytes:
            return "memory"
    for name, max_bytes, max_entries, path in ceilings:
        size, entries = measure(path)
        if entries > max_entries or size + deleted_bytes(path, family) > max_bytes:
            return name
    return None


def kill_descendants():
    """Goes round again, since a process can fork between the listing and its death."""
    while True:
        send(descendants(), signal.SIGKILL)
        try:
            os.wait()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return


def take(pipe):
    try:
        return os.read(pipe, CHUNK_BYTES)
    except BlockingIOError:
        return b""


class Dismissed(Exception):
    """The caller has gone, or wants a stop."""


class Interpreter:
    """A process that runs interpreter.py, and all that it starts."""

    def __init__(self):
        self.wakeups, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.ceilings = [ceiling_of(*folder) for folder in folders]
        # Their other ends stay open here too, so that no pipe ever ends or breaks.
        calls, self.calls = os.pipe()
        self.statuses, statuses = os.pipe()
        self.output, output = os.pipe()
        for pipe in self.wakeups, self.calls, self.statuses, self.output:
            os.set_blocking(pipe, False)
        self.printed = bytearray()
        self.paused = {}
        self.has_started = False
        # It adds up over calls, so that many short ones are checked as one long one is.
        self.unchecked_seconds = 0
        self.pid = os.fork()
        if self.pid == 0:
            become_the_interpreter(calls, statuses, output)

    def run(self, code, seconds):
        """Returns how the code ended, and whether the interpreter can take another call."""
        send(reversed(list(self.paused)), signal.SIGCONT)
        unsent = memoryview(b"%d\n" % len(code) + code)
        now = time.monotonic()
        # Python's start is not the code's time. The caller gives up on one that hangs.
        ask_at = now + seconds if self.has_started else float("inf")
        limit = kill_at = None
        while True:
            pipes = [0, self.wakeups, self.statuses, self.output]
            ready, room, _ = select.select(pipes, [self.calls] if unsent else [], [], CHECK_SECONDS)
            if 0 in ready:
                raise Dismissed
            if room:
                unsent = unsent[os.write(self.calls, unsent[:CHUNK_BYTES]) :]
            if self.output in ready:
                self.collect()
            death = self.wakeups in ready and self.death()
            if death:
                return limit or death, False
            if self.statuses in ready:
                status = os.read(self.statuses, 1)[0]
                if self.has_started:
                    return self.finish("exit %d" % status, limit)
                self.has_started, ask_at = True, time.monotonic() + seconds

            before, now = now, time.monotonic()
            self.unchecked_seconds += now - before
            if self.unchecked_seconds >= CHECK_SECONDS:
                self.unchecked_seconds = 0
                broken = broken_limit(descendants(), self.ceilings)
                if broken:
                    return broken, False
            if limit and now >= kill_at:
                return limit, False
            if limit and now >= ask_at:
                # It may be waiting for one of them in a way that no signal ends.
                self.kill_new_processes()
            if now >= ask_at or (not limit and len(self.printed) > output_bytes):
                if not limit:
                    limit, kill_at = "time" if now >= ask_at else "output", now + GRACE_SECONDS
                send([self.pid], signal.SIGXCPU)
                ask_at = now + ASK_AGAIN_SECONDS

    def finish(self, ending, limit):
        if limit:
            self.kill_new_processes()
        self.pause()
        broken = broken_limit(self.paused, [])
        return broken or limit or ending, not broken and not self.death()

    def kill_new_processes(self):
        send(descendants().keys() - self.paused.keys() - {self.pid}, signal.SIGKILL)

    def pause(self):
        """Goes round again, since a process can fork between the listing and its stop."""
        deadline = time.monotonic() + PAUSE_SECONDS
        awake = [self.pid]
        # One that waits for a disk is slow to stop, but will run no more of its code.
        while awake and time.monotonic() < deadline:
            take(self.wakeups)
            send(awake, signal.SIGSTOP)
            select.select([self.wakeups], [], [], CHECK_SECONDS / 50)
            self.paused = descendants()
            awake = awake_in(self.paused)

    def rest(self):
        """Waits for the next call. Returns False if a process dies or wakes by itself first."""
        while True:
            # We hear at once of our own child, and must look for the others.
            seconds = CHECK_SECONDS if len(self.paused) > 1 else None
            ready = select.select([0, self.wakeups], [], [], seconds)[0]
            if 0 in ready:
                return True
            if self.death():
                return False
            woken = set(awake_in(descendants())) - set(awake_in(self.paused))
            # On macOS that ran ps, whose end is itself a wake-up.
            if woken or self.death():
                return False

    def death(self):
        """Reaps every process that has ended, and says how the interpreter did if it is one."""
        take(self.wakeups)
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return None
            if pid == self.pid and os.WIFSIGNALED(status):
                return "signal %d" % os.WTERMSIG(status)
            if pid == self.pid:
                return "exit %d" % os.WEXITSTATUS(status)

    def collect(self):
        """Returns whether there was output, and room for it."""
        chunk = take(self.output)
        if len(self.printed) > output_bytes:
            return False
        self.printed += chunk
        return bool(chunk)

    def reply(self, ending, is_kept):
        while self.collect():
            pass
        if len(self.printed) > output_bytes and ending == "exit 0":
            ending = "output"
        line = "%s %s %d\n" % (ending, "kept" if is_kept else "gone", len(self.printed))
        sys.stdout.buffer.write(line.encode() + self.printed)
        sys.stdout.buffer.flush()
        self.printed.clear()
        # What was printed past the limit is no part of the next call's output.
        while is_kept and take(self.output):
            pass


def next_call():
    # The caller sends nothing while a call runs, so nothing is left in this buffer.
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        raise Dismissed
    size, milliseconds = map(int, line.split())
    code = sys.stdin.buffer.read(size)
    # Half of the code, left by a caller that died, must not run.
    if len(code) < size:
        raise Dismissed
    return code, milliseconds / 1000


def main():
    os.makedirs(scratch, exist_ok=True)
    with open(script, "w", encoding="utf-8") as file:
        file.write(interpreter_source)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    adopt_orphans()

    interpreter = Interpreter()
    try:
        while True:
            ending, is_kept = interpreter.run(*next_call())
            interpreter.reply(ending, is_kept)
            if not is_kept or not interpreter.rest():
                break
    except (Dismissed, BrokenPipeError):
        pass
    finally:
        # When process 1 ends, the kernel kills the rest.
        if os.getpid() != 1:
            kill_descendants()
        # A folder that we watch is on the machine's own disk, and the caller may have died.
        if ["disk", scratch] in ([name, path] for name, _, _, path in folders):
            import shutil

            shutil.rmtree(scratch, ignore_errors=True)
    # Where orphans cannot be adopted, most are still in our process group.
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)


main()
