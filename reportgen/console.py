"""Progress and notices on stderr: one changing line on a terminal, plain lines in a log."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.progress import log
from reportgen.wording import printable

_PATIENCE = 2.0  # seconds; a run that is over sooner shows no progress


class _Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.stage = ""
        self.long_run = False

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        if record.levelno == logging.DEBUG:
            self.stage = record.getMessage()
            self.show_stage()
        else:
            print(
                ("warning: " if record.levelno >= logging.WARNING else "") + printable(record.getMessage()),
                file=sys.stderr,
            )

    def show_stage(self) -> None:
        if self.long_run and self.stage:
            print(
                f"\r{self.stage:<40}" if sys.stderr.isatty() else f"{self.stage} ...\n",
                end="",
                file=sys.stderr,
                flush=True,
            )

    def clear(self) -> None:
        if self.long_run and self.stage and sys.stderr.isatty():
            print(f"\r{'':<40}\r", end="", file=sys.stderr)
        self.stage = ""

    def grow_impatient(self) -> None:
        with self.lock:  # type: ignore[union-attr]
            self.long_run = True
            self.show_stage()


@contextmanager
def showing_progress() -> Iterator[None]:
    console, level = _Console(), log.level
    timer = threading.Timer(_PATIENCE, console.grow_impatient)
    log.addHandler(console)
    log.setLevel(logging.DEBUG)
    # Our own message says what is wrong with a PDF; pypdf's guesses would only add noise.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        console.clear()
        log.removeHandler(console)
        log.setLevel(level)
