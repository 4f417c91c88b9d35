"""Progress and notices go to stderr: one changing line on a terminal, and plain lines in a log."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from reportgen._util.wording import printable
from reportgen.execution.progress import PASSES, log

_PATIENCE, _PATIENCE_IN_A_LOG = 2.0, 10.0  # seconds; a run that is over sooner shows no progress
_WIDTH, _BAR = 76, 20


@dataclass
class _Passes:
    expected: int
    began: float = field(default_factory=time.monotonic)
    done: int = 0
    share: float = 0.0

    def bar(self) -> str:
        """Return the progress bar.

        The number of passes is an estimate, which grows when it proves too low.
        """
        done = self.done + self.share
        whole = done / max(self.expected, self.done + 1)
        filled = int(_BAR * whole)
        left = (time.monotonic() - self.began) * (1 - whole) / whole if whole else None
        wait = (
            "" if left is None else f", about {left / 60:.0f} min left" if left > 90 else f", about {left:.0f} s left"
        )
        return f" [{'#' * filled}{'-' * (_BAR - filled)}] {whole:.0%}{wait}"


class _Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.stage = ""
        self.long_run = False
        self.passes: _Passes | None = None
        self.drawn = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == PASSES:
            self.follow(record.msg, vars(record)["amount"])
            return
        if record.levelno == logging.DEBUG and record.getMessage() == self.stage:
            return
        self.clear()
        if record.levelno == logging.DEBUG:
            self.stage = record.getMessage()
            self.show_stage()
        else:
            print(
                ("warning: " if record.levelno >= logging.WARNING else "") + printable(record.getMessage()),
                file=sys.stderr,
            )

    def follow(self, news: str, amount: float) -> None:
        if news == "expect":
            self.passes = _Passes(int(amount)) if amount else None
        elif self.passes and news == "next":
            self.passes.done, self.passes.share = self.passes.done + 1, 0.0
        elif self.passes:
            self.passes.share = amount
        if sys.stderr.isatty() and (news == "next" or time.monotonic() > self.drawn + 0.2):
            self.drawn = time.monotonic()
            self.show_stage()

    def show_stage(self) -> None:
        if self.long_run and self.stage:
            line = self.stage + (self.passes.bar() if self.passes else "")
            print(
                f"\r{line:<{_WIDTH}}" if sys.stderr.isatty() else f"{self.stage} ...\n",
                end="",
                file=sys.stderr,
                flush=True,
            )

    def clear(self) -> None:
        if self.long_run and self.stage and sys.stderr.isatty():
            print(f"\r{'':<{_WIDTH}}\r", end="", file=sys.stderr)
        self.stage = ""

    def grow_impatient(self) -> None:
        with self.lock:  # type: ignore[union-attr]
            self.long_run = True
            self.show_stage()


@contextmanager
def showing_progress() -> Iterator[None]:
    console, level = _Console(), log.level
    timer = threading.Timer(_PATIENCE if sys.stderr.isatty() else _PATIENCE_IN_A_LOG, console.grow_impatient)
    log.addHandler(console)
    log.setLevel(PASSES)
    # Our own message says what is wrong with a PDF; pypdf's guesses would only add noise.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        with suppress(RuntimeError):  # without a thread to spare, a run shows no progress
            timer.start()
        yield
    finally:
        timer.cancel()
        console.clear()
        log.removeHandler(console)
        log.setLevel(level)
