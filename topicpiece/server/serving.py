"""A server on the loopback address, in a thread of its own."""

from __future__ import annotations

import atexit
import contextvars
import html
import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Self

import torch

from topicpiece.run.run import Run
from topicpiece.support.errors import InputError
from topicpiece.support.options import About, Option
from topicpiece.support.spelling import spelled

_LOOPBACK = "127.0.0.1"
_PORT = Option("port", kind=int, about=About(least=0, most=65535))


class Server:
    """The page of a run folder, at `address` until `close`. A notebook shows it."""

    def __init__(
        self,
        folder: Path,
        device: torch.device,
        port: int = 0,
        framed: bool = False,
        follow: Callable[[Run], None] | None = None,
    ) -> None:
        """Port 0 is any free one. Only a `framed` page may be shown within another."""
        import uvicorn

        from topicpiece.server.answers import Answers
        from topicpiece.server.app import Guard, application

        listener = _listener(_PORT.checked(port, spelled("port")))
        try:
            self._answers = Answers(folder, device, follow)
        except BaseException:
            listener.close()
            raise
        self._guard, self._root = Guard(framed), f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        self.address = f"{self._root}?token={self._guard.token}"
        # A log of requests would hold the token.
        quiet = {"log_config": None, "access_log": False, "server_header": False}
        plain = {"loop": "asyncio", "http": "h11", "ws": "none", "lifespan": "off"}
        app = application(self._answers, self._guard)
        config = uvicorn.Config(app, proxy_headers=False, **quiet, **plain)  # type: ignore[arg-type]
        self._server = uvicorn.Server(config)
        work = self._server.run, [listener]
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=work, daemon=True
        )
        self._thread.start()
        atexit.register(self.close)

    def show(self) -> None:
        """Open the page in the user's browser."""
        webbrowser.open(f"{self._root}?token={self._guard.ticket or self._guard.token}")

    def wait(self) -> None:
        """Until it is closed, or the user interrupts."""
        while self._thread.is_alive():
            self._thread.join(0.2)  # on Windows, an endless wait cannot be interrupted

    def close(self) -> None:
        """Stop serving, and bring the run's tables and its report up to date."""
        if self._server.should_exit:
            return
        atexit.unregister(self.close)
        self._server.should_exit = True
        self._thread.join()
        self._answers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<topicpiece at {self.address}>"

    def _repr_html_(self) -> str:
        address = html.escape(self.address)
        return (
            f'<p><a href="{address}" target="_blank" rel="noreferrer">Open in a tab</a></p>'
            f'<iframe title="Topics" style="width:100%;height:850px;border:0" src="{address}">'
            "</iframe>"
        )


def _listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another "
            f"{spelled('port')}, or leave it out."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer may wait 40 ms
    return listener
