"""Runs each call's code in one module, so that variables last. monitor.py starts and limits it.

One pipe brings each call: a line with the code's bytes, then the code. The other takes a byte
once Python has started, and one for each call: the status with which a program would have exited.
"""

import os
import sys

WORKSPACE = os.getcwd()
SCRATCH = os.path.dirname(os.path.abspath(__file__))

# No module of the workspace may stand in for one that is imported here.
sys.path[:] = [folder for folder in sys.path[1:] if folder != WORKSPACE]
LIBRARIES = tuple(os.path.join(folder, "") for folder in sys.path)

import builtins
import fcntl
import gc
import io
import signal
import stat
import weakref
from importlib.machinery import PathFinder

sys.path[:0] = ["", WORKSPACE]

PID = os.getpid()
OUTPUT = os.dup(1)
STREAMS = {"stdin": 0, "stdout": 1, "stderr": 2}

main_module = type(sys)("__main__")
main_module.__builtins__ = builtins


def source_at(path):
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


class OwnModules:
    """Makes `import` read the code's own modules again once one of them has been rewritten."""

    def __init__(self):
        self.sources = {}
        self.plain_import = builtins.__import__

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path, target)
        origin = spec and spec.origin or ""
        if origin.endswith(".py") and not origin.startswith(LIBRARIES):
            # Not before it is needed, since it slows every import.
            if builtins.__import__ is self.plain_import:
                builtins.__import__ = self.fresh_import
            self.sources[name] = origin, source_at(origin)
        return spec

    def fresh_import(self, name, globals=None, locals=None, fromlist=(), level=0):
        if globals is vars(main_module):
            self.forget_if_rewritten(name.partition(".")[0])
        return self.plain_import(name, globals, locals, fromlist, level)

    def forget_if_rewritten(self, package):
        packages = {name.partition(".")[0] for name in self.sources}
        if package not in packages:
            return
        if all(source_at(path) == source for path, source in self.sources.values()):
            return
        # All of them, since one that is unchanged may have imported one that is not.
        for name in [*self.sources, *packages]:
            sys.modules.pop(name, None)
        self.sources.clear()


def prepare(path, code):
    """Undoes what the last call did to the folder and the streams, as a new program would."""
    os.chdir(WORKSPACE)
    os.dup2(OUTPUT, 1)
    os.dup2(OUTPUT, 2)
    for name, number in STREAMS.items():
        original = "__%s__" % name
        # This may drop a wrapper, which then closes the original.
        setattr(sys, name, getattr(sys, original))
        if not is_open(getattr(sys, name)):
            raw = io.FileIO(number, "w", closefd=False) if number else io.FileIO(os.devnull)
            errors = "backslashreplace" if number == 2 else "surrogateescape"
            stream = io.TextIOWrapper(raw, "utf-8", errors, write_through=True)
            setattr(sys, name, stream)
            setattr(sys, original, stream)
    # A folder's listing is cached by its time, which is too coarse for a file just written.
    for folder in [name for name in sys.path_importer_cache if not is_library(name)]:
        del sys.path_importer_cache[folder]
    main_module.__file__ = path
    sys.argv = [path]
    # Tracebacks, inspect and multiprocessing read the code from its file.
    try:
        os.makedirs(SCRATCH, exist_ok=True)
        with open(path, "wb") as file:
            file.write(code)
    except OSError:
        pass  # The folder is full, and this may be the code that clears it.


def is_library(folder):
    return ("%s/" % folder).startswith(LIBRARIES)


def is_open(stream):
    try:
        return not stream.closed
    except (AttributeError, ValueError):
        return False  # It was removed, or detached from its file.


def run(path, code):
    try:
        try:
            # The monitor's signal is not SIGINT, which code often handles or ignores.
            signal.signal(signal.SIGXCPU, signal.default_int_handler)
            exec(compile(code, path, "exec"), vars(main_module))
        finally:
            signal.signal(signal.SIGXCPU, signal.SIG_IGN)
            # An alarm that was left set would go off between calls.
            signal.alarm(0)
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) % 256
        os.write(OUTPUT, ("%s\n" % (request.code,)).encode(errors="replace"))
        return 1
    except BaseException as error:
        flush([sys.stdout])
        error.__traceback__ = without_own_frames(error.__traceback__)
        sys.__excepthook__(type(error), error, error.__traceback__)
        return 1
    return 0


def without_own_frames(traceback):
    entries = []
    while traceback:
        if traceback.tb_frame.f_globals is not globals():
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        entry.tb_next, traceback = traceback, entry
    return traceback


def descriptors_being_written():
    """Maps the number of each regular file that is open for writing to its inode."""
    inodes = {}
    try:
        numbers = os.listdir("/dev/fd")
    except OSError:
        return inodes  # The code has used up the descriptors.
    for number in map(int, numbers):
        try:
            status, flags = os.fstat(number), fcntl.fcntl(number, fcntl.F_GETFL)
        except OSError:
            continue  # It was that of the listing.
        if stat.S_ISREG(status.st_mode) and flags & (os.O_WRONLY | os.O_RDWR):
            inodes[number] = status.st_ino
    return inodes


class OpenFiles:
    """The files that code has left open. Looking through all objects is slow, and so is rare."""

    KINDS = io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom

    def __init__(self):
        self.inodes = {}
        self.references = []

    def current(self):
        inodes = descriptors_being_written()
        files = [reference() for reference in self.references]
        if inodes != self.inodes or not all(map(is_open, files)):
            objects = gc.get_objects() if inodes else []
            files = [it for it in objects if type(it) in self.KINDS and number_of(it) in inodes]
            self.inodes, self.references = inodes, list(map(weakref.ref, files))
        return files


def number_of(file):
    try:
        return file.fileno()
    except Exception:
        return None  # It is closed, or is no file on disk.


def flush(files):
    for file in files:
        try:
            file.flush()
        except OSError as error:
            os.write(OUTPUT, ("A file that was left open is not whole: %s\n" % error).encode())
        except Exception:
            pass  # It is closed, or is whatever the code put in a stream's place.


def serve():
    calls, statuses = map(int, os.environ.pop("MONITOR_PIPES").split())
    for pipe in calls, statuses:
        os.set_inheritable(pipe, False)
    calls = open(calls, "rb")
    sys.meta_path.insert(sys.meta_path.index(PathFinder), OwnModules())
    sys.modules["__main__"] = main_module
    open_files = OpenFiles()
    os.write(statuses, b"\0")

    for number, size in enumerate(calls, 1):
        path = os.path.join(SCRATCH, "call_%d.py" % number)
        code = calls.read(int(size))
        prepare(path, code)
        status = run(path, code)
        flush([sys.stdout, sys.stderr, *open_files.current()])
        # A process that the code forked has come to the code's end.
        if os.getpid() != PID:
            os._exit(status)
        os.write(statuses, bytes([status]))


serve()
