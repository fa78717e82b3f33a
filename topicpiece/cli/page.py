"""The command that serves a run's page."""

from __future__ import annotations

import gc
import logging
import signal
import threading
from argparse import Namespace
from contextlib import suppress

from topicpiece.cli.options import given_settings
from topicpiece.server.serving import Server
from topicpiece.support.devices import choose_device

log = logging.getLogger(__name__)


def open(options: Namespace) -> None:
    device = choose_device(given_settings(options).trainer.device)
    with Server(options.run, device, options.port) as server:
        # Other commands end before their garbage matters.
        gc.freeze()
        gc.set_threshold(2000)
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            print(server.address, flush=True)
            log.info("Edits and codes are saved as you make them. Press Ctrl+C to stop")
            if not options.no_browser:  # a browser in the terminal would not return
                threading.Thread(target=server.show, daemon=True).start()
            server.wait()
        signal.signal(signal.SIGTERM, usual)
        log.info("Closing the run")
