"""A failure in any process ends the work in all of them, with its cause.

torch's time-outs cannot tell a dead process from one that has hours of work. So each process keeps
an idle connection to the first. The operating system closes it when the process dies, and answers
its probes for as long as the host lives, however busy the process is.
"""

from __future__ import annotations

import ctypes
import json
import os
import socket
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import asdict, dataclass
from multiprocessing.connection import wait
from typing import Any, Self
from weakref import WeakSet

from topicpiece.support.errors import InputError

# A silent host is given up after 25 seconds. A system may lack some of these options.
_PROBES = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4, "TCP_USER_TIMEOUT": 25_000}
_TO_NOTICE = 2  # seconds for the work to fail by itself, and then
_TO_UNWIND = 10  # to clean up. It cannot while torch waits for a host that is gone
_FOR_A_CAUSE = 5  # which may come just after torch's own error

_lines: WeakSet[socket.socket] = WeakSet()


class ProcessError(ConnectionError):
    """Another process of the fit has failed."""


class _Stop(BaseException):
    """Raised in the working thread, and never caught by the work."""


@dataclass(frozen=True)
class _Cause:
    message: str
    is_input: bool = False


class Lifelines:
    """While the block runs, another process's failure is raised in it as that one's error."""

    def __init__(self, name: str, speaks: bool) -> None:
        self.name, self._speaks = name, speaks
        self._watched: dict[Any, str] = {}  # lines, and processes' sentinels, with their names
        self._cause: _Cause | None = None
        self._failed, self._ended = threading.Event(), threading.Event()
        self._lock, self._worker = threading.RLock(), threading.get_ident()

    def watch(self, end: socket.socket | int, name: str) -> None:
        if isinstance(end, socket.socket):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option in filter(lambda option: hasattr(socket, option), _PROBES):
                end.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), _PROBES[option])
            _lines.add(end)
        with self._lock:
            self._watched[end] = name

    def forget_sentinels(self) -> None:
        """They serve until the lines are tied, and cannot tell a death from a proper end."""
        with self._lock:
            self._watched = {line: self._watched[line] for line in self._lines()}

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self._keep_watch, name="lifelines", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, _: Any, error: BaseException | None, __: Any) -> None:
        with self._lock:
            _raise_in(self._worker, None)
            self._worker = 0
        # torch tells of a lost connection with a RuntimeError.
        is_echo = isinstance(error, _Stop | RuntimeError | ProcessError)
        is_echo &= not isinstance(error, InputError)
        cause = self._cause if is_echo and self._failed.wait(_FOR_A_CAUSE) else None
        self._ended.set()
        self._thread.join()
        self._tell(self._cause or (None if error is None else _cause_of(error, self.name)))
        for line in self._lines():
            line.close()
        if cause:
            raise (InputError if cause.is_input else ProcessError)(cause.message) from None

    def _keep_watch(self) -> None:
        while not (self._cause or self._ended.is_set()):
            with self._lock:
                watched = dict(self._watched)
            for end in wait(list(watched), timeout=0.2):
                self._cause = self._cause or self._heard(end, watched[end])
        if not self._cause:
            return
        self._failed.set()
        self._tell(self._cause)
        if self._ended.wait(_TO_NOTICE):
            return
        with self._lock:
            _raise_in(self._worker, _Stop)
        # A notebook holds other work, so its kernel is left alive.
        if not (self._ended.wait(_TO_UNWIND) or "ipykernel" in sys.modules):
            if self._speaks:
                print(f"error: {self._cause.message}", file=sys.stderr, flush=True)
            os._exit(2)

    def _heard(self, end: Any, name: str) -> _Cause | None:
        if not isinstance(end, socket.socket):
            cure = 'If a script fits, it must do so under `if __name__ == "__main__":`.'
            return _Cause(f"{name} ended as it started. {cure}") if end in self._watched else None
        try:
            said = heard(end)
        except (ValueError, ConnectionError):
            return _Cause(f"{name} has died. It was killed, perhaps for lack of memory.")
        except OSError:
            return _Cause(f"{name} no longer answers. Its machine or the network is down.")
        if not said:  # it has done its part
            with self._lock:
                del self._watched[end]
            end.close()
        return said and _Cause(**said)

    def _tell(self, cause: _Cause | None) -> None:
        for line in self._lines():
            with suppress(OSError):
                say(line, cause and asdict(cause))

    def _lines(self) -> list[socket.socket]:
        with self._lock:
            return [end for end in self._watched if isinstance(end, socket.socket)]


def say(line: socket.socket, value: Any) -> None:
    line.sendall(json.dumps(value).encode() + b"\n")


def heard(line: socket.socket) -> Any:
    with line.makefile("rb", buffering=0) as file:  # which reads no further than the line's end
        return json.loads(file.readline(1 << 20))


def _cause_of(error: BaseException, name: str) -> _Cause:
    if isinstance(error, InputError | OSError):
        return _Cause(f"{name} failed. {error}", isinstance(error, InputError))
    if not isinstance(error, Exception):
        return _Cause(f"{name} was stopped.")
    return _Cause(f"{name} failed.\n{''.join(traceback.format_exception(error)).rstrip()}")


def _raise_in(thread: int, kind: type[BaseException] | None) -> None:
    """A signal would reach only the main thread, and a shell may have set it to be ignored."""
    exception = kind and ctypes.py_object(kind)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception)


def _close_copies() -> None:
    """A child's would keep a dead process's line open."""
    for line in list(_lines):
        line.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_copies)
