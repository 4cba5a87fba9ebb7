"""A child process for the work that a hostile schema can make endless.

A pattern that backtracks, `1 to 9999999999` in an assertion, and groups that double at each level
all run inside library calls, which only the end of their process can stop.
"""

import atexit
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import warnings
from contextlib import suppress
from typing import Any

from dtd import limits

_RECURSION_LIMIT = 10_000
"""xmlschema needs a few frames for each level of a document, and for each include."""

_idle: "list[ChildProcess]" = []
"""One child is kept for the next schema, since importing xmlschema takes half a second."""


class StoppedError(Exception):
    """A call did not finish. The message says why, and follows a subject such as "reading it"."""


class ChildProcess:
    """Holds one object in another process, and calls its methods with limited time and memory."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.fspath, sys.path))},
        )
        self._owner = os.getpid()

    @classmethod
    def acquire(cls) -> "ChildProcess":
        with suppress(IndexError):
            if (child := _idle.pop()).is_usable:
                return child
        return cls()

    @property
    def is_usable(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    def release(self) -> None:
        if self.is_usable and not _idle:
            _idle.append(self)
        else:
            self.close()

    def close(self) -> None:
        if self._owner == os.getpid():
            self._process.kill()
            with suppress(OSError), self._process:  # It closes the pipes, and waits.
                pass

    def call(self, name: str, *arguments: Any, size: int = 0) -> Any:
        """Call a method, or make the object if `name` is `module:Class`.

        The limits grow with `size`, the bytes of input.
        """
        assert self._process.stdin and self._process.stdout
        seconds = limits.SCHEMA_SECONDS + limits.SCHEMA_SECONDS_PER_MIB * size / limits.MIB
        memory = limits.SCHEMA_MEMORY + limits.SCHEMA_MEMORY_PER_BYTE * size
        try:
            pickle.dump((name, arguments, seconds, memory), self._process.stdin)
            self._process.stdin.flush()
            result, failure = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self._process.wait()
            failure = f"ended its process, with status {status}"
            if sys.platform != "win32" and status == -signal.SIGPROF:
                failure = f"takes longer than the limit of {seconds:.0f} seconds"
        except BaseException:
            self.close()
            raise
        if failure:
            self.close()
            raise StoppedError(failure)
        return result


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _set_limits(seconds: float, memory: int) -> None:
    if sys.platform != "win32":
        import resource

        signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends the process.
        with suppress(ValueError, OSError):  # A lower limit is in force, or the system has none.
            resource.setrlimit(
                resource.RLIMIT_AS, (memory, resource.getrlimit(resource.RLIMIT_AS)[1])
            )


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.
    sys.setrecursionlimit(_RECURSION_LIMIT)
    warnings.simplefilter("ignore")
    held = None
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        _set_limits(0, -1)
        name, arguments, seconds, memory = pickle.load(sys.stdin.buffer)
        try:
            target = pkgutil.resolve_name(name) if ":" in name else getattr(held, name)
            _set_limits(seconds, memory)
            result = target(*arguments)
            if ":" in name:
                held, result = result, None
            answer = pickle.dumps((result, None))
        except MemoryError:
            answer = pickle.dumps((None, f"needs more than {limits.format_size(memory)} of memory"))
        except RecursionError:
            answer = pickle.dumps((None, "meets definitions that are nested too deep"))
        except Exception as error:
            answer = pickle.dumps((None, f"fails with {type(error).__name__}: {error}"))
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
