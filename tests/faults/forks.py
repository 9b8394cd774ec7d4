"""A server that runs the real program in a forked process per request, and strikes it at its Nth writing call.

It reads one JSON request per line and answers with one. The product has no hooks for this: the calls are counted by
Python's audit events. Only the imports are shared between runs, which is what makes a thousand of them affordable.
"""

import errno
import gc
import json
import os
import signal
import sys
import tempfile
import traceback
from importlib import import_module

PRELOADED = """cli.app cli.commands.gate cli.commands.resolve cli.commands.push cli.commands.init cli.commands.link
cli.commands.history cli.commands.care memory.swap mirror.plan.index mirror.plan.holds mirror.sync.requests
mirror.splice mirror.sources.folder.source mirror.sources.git.source mirror.sources.http.read
mirror.sources.http.source mirror.sources.mediawiki.source mirror.sync.record mirror.sync.verdict mirror.plan.planner
mirror.sync.evidence config.yamledit"""
CHANGES = {"os.rename", "os.link", "os.remove", "os.rmdir", "os.chmod", "os.chown", "os.truncate", "subprocess.Popen"}


class Tripwire:
    """`faults` maps the number of a point to what happens there.

    There is a point before every call that changes the disk, one after a file is opened and still empty, and one in
    the middle of what is written to it.
    """

    def __init__(self, faults, log):
        self.faults, self.log, self.count = {int(n): fault for n, fault in faults.items()}, log, 0
        self.sizes, self.busy, self.exchanged = {}, False, False

        def torn(descriptor):
            """Stands in for fsync, which makes no difference to a process that is killed."""
            status = os.fstat(descriptor)
            half = (self.sizes.pop(status.st_ino, 0) + status.st_size) // 2
            self.point("write", lambda: os.ftruncate(descriptor, half))

        os.fsync = torn
        sys.addaudithook(self.audit)

    def audit(self, event, arguments):
        if self.busy:
            return
        if event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            path, _, flags = arguments
            if os.path.exists(path) and flags & os.O_APPEND:
                self.sizes[os.stat(path).st_ino] = os.stat(path).st_size
            self.point(f"open {path}")
            if not os.path.exists(path) or flags & os.O_TRUNC:
                self.point(f"opened {path}", lambda: os.close(os.open(path, flags)))
        elif event in CHANGES or (event == "os.mkdir" and not os.path.isdir(arguments[0])):
            self.point(f"{event} {arguments[0]}")
        elif event == "ctypes.dlsym" and "rename" in str(arguments[1]):
            self.point("exchange")
            self.exchanged = True
        elif event == "open" and self.exchanged:
            self.exchanged = False
            self.point("exchanged")

    def point(self, name, begin=lambda: None):
        self.count += 1
        os.write(self.log, json.dumps(name).encode() + b"\n")
        if fault := self.faults.get(self.count):
            self.busy = True
            try:
                self.strike(*fault, begin=begin)
            finally:
                self.busy = False

    def strike(self, kind, path=None, text=None, *, begin):
        if kind == "kill":
            begin()
            os.killpg(0, signal.SIGKILL)
        elif kind == "interrupt":
            signal.raise_signal(signal.SIGINT)
        elif kind == "fail":
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        elif kind == "append":
            with open(path, "a") as file:
                file.write(text)
        elif kind == "save":
            with open(path) as old, open(f"{path}~", "w") as new:
                new.write(old.read() + text)
            os.replace(f"{path}~", path)
        elif kind == "stop":
            os.kill(os.getpid(), signal.SIGSTOP)


def child(request, out, err, log):
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(out.fileno(), 1)
    os.dup2(err.fileno(), 2)
    os.environ.clear()
    os.environ.update(request["env"], WIKIMEM_DEBUG="1")
    os.chdir(request["cwd"])
    sys.argv = ["wikimem", *request["arguments"]]
    Tripwire(request["faults"], log.fileno())
    try:
        import_module("wikimem.cli.main").main()
    except SystemExit as end:
        return end.code
    except BaseException:
        traceback.print_exc()
    return 70


def answer(request):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err, tempfile.TemporaryFile() as log:
        if not (pid := os.fork()):
            code = 70
            try:
                code = child(request, out, err, log)
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                os._exit(code)
        status = os.waitpid(pid, os.WUNTRACED)[1]
        stdout, stderr, points = (os.pread(f.fileno(), 2**24, 0).decode() for f in (out, err, log))
    return {
        "pid": pid,
        "exit_code": None if os.WIFSTOPPED(status) else os.waitstatus_to_exitcode(status),
        "stdout": stdout,
        "stderr": stderr,
        "points": [json.loads(line) for line in points.splitlines()],
    }


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    for module in ["ctypes", "subprocess", *(f"wikimem.{name}" for name in PRELOADED.split())]:
        import_module(module)
    import_module("wikimem.mirror.convert.sections").outline("# Warm\n\nup.\n", max_lines=9)
    gc.freeze()
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
