"""Doing one piece of work in all the processes of a fit.

torchrun or srun may have started them. Otherwise torch's elastic launcher does. Whoever starts them
also ends them all when one fails.
"""

from __future__ import annotations

import logging
import os
import pickle
import re
import signal
import socket
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import joblib
import torch
import torch.distributed as dist

from topicpiece.distributed.group import ALONE, Group
from topicpiece.distributed.places import Place, place_of
from topicpiece.settings import TrainerSettings
from topicpiece.support import console, progress, spelling
from topicpiece.support.devices import threads
from topicpiece.support.errors import InputError, TopicWarning

T = TypeVar("T")
log = logging.getLogger(__name__)

_TO_COME = timedelta(minutes=30)  # people start the nodes' commands by hand
_TO_WORK = timedelta(days=20)  # about the most that torch can count. A stage may take hours
_LOST = re.compile(r"Connection (closed|reset)|Broken pipe|Read error")  # as gloo says it
_OF_THE_LAUNCHER = re.compile(r"torch\.(distributed\.elastic|multiprocessing)")  # its loggers
_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")  # whose handlers the launcher replaces

_launches = count()
# The next job of a sweep may come while the first process is still ending this one.
_served: dict[int, dist.Store] = {}


class ProcessError(ConnectionError):
    """Another process of the fit has failed."""


def in_processes(trainer: TrainerSettings, on_cards: bool, work: Callable[[Group], T | None]) -> T:
    """Do the work in each process, and give what it returns in the first."""
    if trainer.processes == 1:
        result: Any = work(ALONE)
        return result
    place = place_of(trainer)
    if place.starts_others:
        return pickle.loads(_launch(place, trainer, on_cards, work))
    return pickle.loads(_join(place, trainer, on_cards, work))


def _join(
    place: Place,
    trainer: TrainerSettings,
    on_cards: bool,
    work: Callable[[Group], Any],
    cores: int | None = None,
) -> bytes:
    """Work as one of the processes. Gives the first one's result, pickled."""
    group = Group(place.node * trainer.devices + place.local, trainer.processes, cores)
    backend = "cpu:gloo,cuda:nccl" if on_cards else "gloo"
    try:
        store = _store(place, group)
        dist.init_process_group(backend, None, _TO_WORK, group.size, group.rank, store)
    except RuntimeError as error:
        raise _unmet(place, error) from error
    try:
        with warnings.catch_warnings():
            if not group.is_first:
                warnings.simplefilter("ignore", TopicWarning)
            result = work(group)
        pickled = group.from_first(lambda: pickle.dumps(result))
        group.gathered(None)  # so that none ends while another still receives
        return pickled
    except RuntimeError as error:
        if not _LOST.search(str(error)):
            raise
        raise ProcessError("Another process of the fit has failed or died.") from error
    finally:
        dist.destroy_process_group()


def _store(place: Place, group: Group) -> dist.Store:
    """Where the processes meet, with keys apart from those of any earlier fit."""
    serves = group.is_first and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True"
    store = dist.PrefixStore(
        f"topicpiece{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", _connected(place, serves)
    )
    return dist.PrefixStore(f"fit{store.add(f'fits{group.rank}', 1)}", store)


def _connected(place: Place, serves: bool, **options: Any) -> dist.Store:
    options |= {"timeout": _TO_COME, "wait_for_workers": False, "multi_tenant": True}
    store = dist.TCPStore(place.address, place.port, is_master=serves, **options)
    if serves:
        _served[place.port] = store
    return store


@dataclass(frozen=True)
class _Worker:
    """What each process that the launcher starts does. It knows nothing else of the command."""

    work: bytes  # pickled, so that the process can report a failure to unpickle it
    trainer: TrainerSettings
    on_cards: bool
    cores: int
    door: spelling.Door
    shows_progress: bool
    folder: Path  # for each one's result or error

    def run(self) -> None:
        place = place_of(self.trainer)
        try:
            with (
                spelling.through(self.door),
                console.seldom_collecting(),
                console.progress(self.shows_progress),
                console.short_warnings(),
                threads(max(1, self.cores // self.trainer.devices)),
            ):
                work = pickle.loads(self.work)
                result = _join(place, self.trainer, self.on_cards, work, self.cores)
        except (InputError, OSError) as error:  # any other prints its traceback
            (self.folder / f"{place.local}.error").write_bytes(pickle.dumps(error))
            raise SystemExit(2) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        if place.local == 0:
            (self.folder / "result").write_bytes(result)


def _launch(
    place: Place, trainer: TrainerSettings, on_cards: bool, work: Callable[[Group], Any]
) -> bytes:
    """Start this node's processes, and wait for them. Gives the first one's result, pickled."""
    from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.launcher.api import LaunchConfig, elastic_launch

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        worker = _Worker(
            work=_pickled(work),
            trainer=trainer,
            on_cards=on_cards,
            cores=torch.get_num_threads(),
            door=spelling.current_door(),
            shows_progress=progress.is_shown(),
            folder=folder,
        )
        stack.enter_context(_quiet_launcher())
        try:
            place = stack.enter_context(_meeting_point(place, trainer))
            config = LaunchConfig(
                min_nodes=trainer.nodes,
                max_nodes=trainer.nodes,
                nproc_per_node=trainer.devices,
                logs_specs=DefaultLogsSpecs(str(folder)),
                run_id=f"launch{next(_launches)}",
                rdzv_backend="static",
                rdzv_endpoint=f"{place.address}:{place.port}",
                rdzv_configs={"rank": place.node, "timeout": int(_TO_COME.total_seconds())},
                max_restarts=0,
            )
            elastic_launch(config, worker.run)()
        except ChildFailedError as failed:
            rank, failure = failed.get_first_failure()
            raise _cause(folder, rank, failure.exitcode) from None
        except dist.DistError as error:
            raise _unmet(place, error) from error
        return (folder / "result").read_bytes()


@contextmanager
def _meeting_point(place: Place, trainer: TrainerSettings) -> Iterator[Place]:
    """Left to itself, the launcher would listen on every address, even for a single machine."""
    if place.address:
        log.info(f"Waiting for all {trainer.nodes} nodes at {place.address}:{place.port}")
        _connected(place, serves=place.node == 0)
        yield place
        return
    listener = socket.create_server(("127.0.0.1", 0))
    place = replace(place, address="127.0.0.1", port=listener.getsockname()[1])
    _connected(place, serves=True, master_listen_fd=listener.detach())
    try:
        yield place
    finally:
        del _served[place.port]


@contextmanager
def _quiet_launcher() -> Iterator[None]:
    """The launcher's log and its handling of signals last as long as the block."""
    from torch.distributed.elastic.multiprocessing.api import SignalException

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _SIGNALS if is_main and hasattr(signal, name)]
    handlers = {number: signal.getsignal(number) for number in numbers}
    try:
        with console.silenced(*filter(_OF_THE_LAUNCHER.match, logging.root.manager.loggerDict)):
            yield
    except SignalException as stop:
        if stop.sigval == signal.SIGINT:
            raise KeyboardInterrupt from None
        raise SystemExit(128 + stop.sigval) from None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _pickled(work: Callable[[Group], Any]) -> bytes:
    """joblib's wrapper takes lambdas too, and classes that a notebook has defined."""
    try:
        return pickle.dumps(joblib.wrap_non_picklable_objects(work, keep_wrapper=False))
    except (pickle.PickleError, TypeError) as error:
        raise InputError(
            "Several devices need a model, an encoder, callbacks and loggers that can be pickled. "
            f"({error})"
        ) from error


def _cause(folder: Path, rank: int, status: int) -> Exception:
    """Of a failure. When one process fails, the others' errors only say that they have lost it."""
    errors = [pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.error"))]
    if own := [error for error in errors if not isinstance(error, ProcessError)]:
        return own[0]
    name = f"Process {rank} on {socket.gethostname()}"
    if status < 0:
        return ProcessError(f"{name} has died. It was killed, perhaps for lack of memory.")
    if status == 2 and errors:
        return errors[0]
    cure = 'If a script fits, it must do so under `if __name__ == "__main__":`.'
    return ProcessError(f"{name} has failed, as its output above says. {cure}")


def _unmet(place: Place, error: Exception) -> ProcessError:
    _served.pop(place.port, None)
    cause = str(error).strip().splitlines()[0]
    return ProcessError(
        f"The processes could not meet at {place.address}:{place.port} ({cause}). Check "
        "MASTER_ADDR and MASTER_PORT. If a machine's name does not lead to its address on the "
        "shared network, name that network's interface in GLOO_SOCKET_IFNAME."
    )
