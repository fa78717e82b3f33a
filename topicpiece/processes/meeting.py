"""Joining the other processes of a fit, and starting those that no launcher has started."""

from __future__ import annotations

import logging
import multiprocessing
import os
import secrets
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import torch.distributed as dist
import torch.multiprocessing
from tqdm import tqdm

from topicpiece.distributed.group import Group
from topicpiece.distributed.places import Place
from topicpiece.processes.lifelines import Lifelines, ProcessError, heard, say
from topicpiece.settings import TrainerSettings
from topicpiece.support import console, progress, spelling
from topicpiece.support.errors import TopicWarning

log = logging.getLogger(__name__)

_TO_COME = timedelta(minutes=30)  # people start the nodes' commands by hand
_TO_CONNECT = timedelta(minutes=1)
_TO_WORK = timedelta(days=20)  # about the most that torch can count. Lifelines notice a death
_LOOPBACK = "127.0.0.1"

# The next job of a sweep may come while the first process is still ending this one.
_served: dict[int, dist.Store] = {}


@contextmanager
def met(
    place: Place, trainer: TrainerSettings, on_cards: bool, helper: Callable[[Group, Place], Any]
) -> Iterator[Group]:
    """Each process that this one starts calls `helper`, and knows nothing else of the command."""
    with ExitStack() as stack:
        helpers, file = [], ""
        if not place.address:
            file = str(Path(stack.enter_context(TemporaryDirectory())) / "store")
        if place.starts_others:
            manner = spelling.current_door(), progress.is_shown()
            arguments = place, trainer, on_cards, file, manner, helper
            # Lightning's usual launcher would run the user's whole script again, and a sweep too.
            started = torch.multiprocessing.start_processes(
                _help, arguments, trainer.devices - 1, join=False
            )
            helpers = started.processes
        try:
            with _joined(place, trainer, on_cards, file, helpers) as group:
                yield group
        finally:
            for process in helpers:  # which hold nothing that is not in the first or the cache
                process.kill()
                process.join()


def _help(
    number: int,
    place: Place,
    trainer: TrainerSettings,
    on_cards: bool,
    file: str,
    manner: tuple[spelling.Door, bool],
    helper: Callable[[Group, Place], Any],
) -> None:
    place, parent = replace(place, local=number + 1), multiprocessing.parent_process()
    warnings.simplefilter("ignore", TopicWarning)  # the first process gives them
    tqdm.set_lock(threading.RLock())  # its own would outlive the kill, with a warning
    try:
        with (
            spelling.through(manner[0]),
            console.progress(manner[1]),
            _joined(place, trainer, on_cards, file, []) as group,
        ):
            helper(group, place)
    except BaseException:  # the command has been told, and tells the user if it lives
        assert parent is not None
        parent.join(1)
        if not (number or parent.is_alive()):
            name = _name(place.node * trainer.devices)
            print(f"error: {name} has died, and the fit has ended.", file=sys.stderr)


@contextmanager
def _joined(
    place: Place, trainer: TrainerSettings, on_cards: bool, file: str, helpers: list[Any]
) -> Iterator[Group]:
    group = Group(place.node * trainer.devices + place.local, trainer.processes)
    is_helper = place.starts_others and place.local > 0
    with ExitStack() as later, Lifelines(_name(group.rank), speaks=not is_helper) as lines:
        for number, process in enumerate(helpers, group.rank + 1):
            lines.watch(process.sentinel, _name(number))
        if is_helper and (parent := multiprocessing.parent_process()):
            lines.watch(parent.sentinel, _name(group.rank - place.local))
        elif trainer.nodes > 1:
            log.info("Waiting for all %d processes at %s:%d", group.size, place.address, place.port)
        try:
            store = _store(place, group, file)
            host = place.address if trainer.nodes > 1 else _LOOPBACK
            (_await_lines if group.is_first else _tie_line)(lines, store, group, host)
            backend = "cpu:gloo,cuda:nccl" if on_cards else "gloo"
            dist.init_process_group(backend, None, _TO_WORK, group.size, group.rank, store)
        except (RuntimeError, OSError) as error:
            _served.pop(place.port, None)
            raise _unmet(place, error) from error
        later.callback(dist.destroy_process_group)  # only once the others know of any failure
        lines.forget_sentinels()
        yield group
        group.gathered(None)


def _store(place: Place, group: Group, file: str) -> dist.Store:
    if file:
        return dist.FileStore(file, group.size)
    serves = group.is_first and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True"
    store: dist.Store = dist.TCPStore(
        *(place.address, place.port, None, serves, _TO_COME),
        wait_for_workers=False,
        multi_tenant=True,
    )
    if serves:
        _served[place.port] = store
    store = dist.PrefixStore(f"topicpiece{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", store)
    return dist.PrefixStore(f"fit{store.add(f'fits{group.rank}', 1)}", store)


def _await_lines(lines: Lifelines, store: dist.Store, group: Group, host: str) -> None:
    both = host != _LOOPBACK and socket.has_dualstack_ipv6()
    own = _LOOPBACK if host == _LOOPBACK else "", 0
    family, word = socket.AF_INET6 if both else socket.AF_INET, secrets.token_hex()
    missing, end = set(range(1, group.size)), time.monotonic() + _TO_COME.total_seconds()
    with socket.create_server(
        own, family=family, backlog=group.size, dualstack_ipv6=both
    ) as server:
        server.settimeout(0.5)
        store.set("line", f"{server.getsockname()[1]} {word}")
        while missing:
            if time.monotonic() > end:
                raise TimeoutError(f"process {min(missing)} has not come")
            with suppress(OSError, ValueError, TypeError):  # nobody yet, or another program
                line = server.accept()[0]
                line.settimeout(_TO_CONNECT.total_seconds())
                said, rank, name = heard(line)
                if said == word:
                    lines.watch(line, name)
                    missing.discard(rank)
    store.set("all", lines.name)


def _tie_line(lines: Lifelines, store: dist.Store, group: Group, host: str) -> None:
    store.wait(["line"], _TO_COME)
    port, word = store.get("line").decode().split()
    line = socket.create_connection((host, int(port)), _TO_CONNECT.total_seconds())
    say(line, [word, group.rank, lines.name])
    lines.watch(line, "Process 0")
    store.wait(["all"], _TO_COME)
    lines.watch(line, store.get("all").decode())


def _unmet(place: Place, error: Exception) -> ProcessError:
    where = f" at {place.address}:{place.port}" * bool(place.address)
    return ProcessError(
        f"The processes could not meet{where} ({str(error).strip().splitlines()[0]}). Check "
        "MASTER_ADDR and MASTER_PORT. If a machine's name does not lead to its address on the "
        "shared network, name that network's interface in GLOO_SOCKET_IFNAME."
    )


def _name(rank: int) -> str:
    return f"Process {rank} on {socket.gethostname()}"
