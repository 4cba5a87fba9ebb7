"""A child process for the work that a hostile schema can make endless.

A pattern that backtracks, `1 to 9999999999` in an assertion, and groups that double at each level
all run inside library calls, which only the end of their process can stop. `multiprocessing` does
not fit: it would run the caller's script again, or fork a server's threads.
"""

import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import warnings
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lxml import etree

from dtd import limits
from dtd.errors import DocumentError

if TYPE_CHECKING:
    from dtd.validation.published.schema_files import SchemaFiles

_MAX_STOPS = 3
"""After so many documents have stopped a validator, it is tried on no more."""

_thread = threading.local()
"""Each thread keeps its child for the next schema, since xmlschema takes half a second to start."""


class SchemaStoppedError(DocumentError):
    """A schema has passed a limit, or has made a library fail."""


class IsolatedObject:
    """Stands for an object in the child process, which `module:name` makes from a schema's files.

    It is made at the first call, and again if the child has since ended or served another schema.
    """

    def __init__(self, name: str, files: "SchemaFiles") -> None:
        self._name = name
        self._files = files
        self._stops: list[DocumentError] = []
        self._latest: tuple[bytes, list[tuple[int, str]]] = b"", []

    def load(self) -> "_Child":
        child: _Child | None = getattr(_thread, "child", None)
        if child is None or child.process.poll() is not None:  # A fork, too, finds it ended.
            child = _thread.child = _Child()
        if child.holds() is not self:
            child.holds = lambda: None
            with self._files.copied() as paths:
                answer, failure = child.call(self._name, (paths,), self._files.size)
            if failure:
                raise self._files.error(*answer or ("", f"reading it {failure}"))
            child.holds = weakref.ref(self)
        return child

    def call(self, method: str, *arguments: Any, size: int = 0) -> Any:
        if len(self._stops) >= _MAX_STOPS:
            raise self._stops[-1]
        try:
            answer, failure = self.load().call(method, arguments, self._files.size + size)
            if failure:
                raise DocumentError(self._files.name, f"using this schema {failure}.")
        except DocumentError as error:
            self._stops.append(SchemaStoppedError(error.source, error.cause))
            raise self._stops[-1] from None
        return answer

    def errors(self, root: etree._Element) -> list[tuple[int, str]]:
        """As `Schema.errors`, which is asked twice about a large tree. The child gives indexes."""
        data = etree.tostring(root, encoding="utf-8")
        if data != self._latest[0]:
            self._latest = data, self.call("errors", data, size=len(data))
        elements = list(root.iter(etree.Element)) if self._latest[1] else []
        return [(elements[at].sourceline or 0, message) for at, message in self._latest[1]]


class _Child:
    def __init__(self) -> None:
        self.holds: Any = lambda: None
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.fspath, sys.path))},
        )
        self._close = weakref.finalize(self, _end, self.process)

    def call(self, name: str, arguments: tuple[Any, ...], size: int) -> tuple[Any, str]:
        """The answer, and any failure as the rest of a sentence. The limits grow with `size`."""
        assert self.process.stdin and self.process.stdout
        seconds = limits.SCHEMA_SECONDS + limits.SCHEMA_SECONDS_PER_MIB * size / limits.MIB
        memory = limits.SCHEMA_MEMORY + limits.SCHEMA_MEMORY_PER_BYTE * size
        try:
            pickle.dump((name, arguments, seconds, memory), self.process.stdin)
            self.process.stdin.flush()
            answer, failure = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            answer, failure = None, f"ended its process, with status {self.process.wait()}"
            if sys.platform != "win32" and self.process.returncode == -signal.SIGPROF:
                failure = f"takes longer than the limit of {seconds:.0f} seconds"
        except BaseException:
            self._close()
            raise
        if failure and not answer:
            self._close()
        return answer, failure


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:  # It closes the pipes, and waits.
        process.kill()


def parse_tree(data: bytes) -> etree._Element:
    """The child's copy of a tree. It recovers only from a prefix that was never declared."""
    parser = etree.XMLParser(huge_tree=True, recover=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def _set_limits(seconds: float, memory: int) -> None:
    if sys.platform != "win32":
        from resource import RLIMIT_AS, getrlimit, setrlimit

        signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends the process.
        with suppress(ValueError, OSError):  # A lower limit is in force, or the system has none.
            setrlimit(RLIMIT_AS, (memory, getrlimit(RLIMIT_AS)[1]))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.
    sys.setrecursionlimit(10_000)  # xmlschema needs a few frames for each level and include.
    warnings.simplefilter("ignore")
    held = None
    while True:  # The end of the input raises EOFError.
        _set_limits(0, -1)
        name, arguments, seconds, memory = pickle.load(sys.stdin.buffer)
        try:
            target = pkgutil.resolve_name(name) if ":" in name else getattr(held, name)
            _set_limits(seconds, memory)
            answer, failure = target(*arguments), ""
            if ":" in name:
                held, answer = answer, None
        except DocumentError as error:
            answer, failure = (error.source, error.cause), "finds a fault"
        except MemoryError:
            answer, failure = None, f"needs more than {limits.format_size(memory)} of memory"
        except RecursionError:
            answer, failure = None, "meets definitions that are nested too deep"
        except Exception as error:
            answer, failure = None, f"fails with {type(error).__name__}: {error}"
        sys.stdout.buffer.write(pickle.dumps((answer, failure)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
