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
    """How far a run has come in its passes over the rows."""

    expected: int
    began: float = field(default_factory=time.monotonic)
    done: int = 0
    share: float = 0.0  # of the current pass

    def bar(self) -> str:
        """Return the progress bar.

        The number of passes is an estimate, which grows when it proves too low.
        """
        progress = (self.done + self.share) / max(self.expected, self.done + 1)
        filled = int(_BAR * progress)
        bar = f" [{'#' * filled}{'-' * (_BAR - filled)}] {progress:.0%}"
        if not progress:
            return bar
        seconds_left = (time.monotonic() - self.began) * (1 - progress) / progress
        if seconds_left > 90:
            return f"{bar}, about {seconds_left / 60:.0f} min left"
        return f"{bar}, about {seconds_left:.0f} s left"


class _Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.stage = ""
        self.long_run = False
        self.passes: _Passes | None = None
        self.last_drawn = 0.0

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
            prefix = "warning: " if record.levelno >= logging.WARNING else ""
            print(prefix + printable(record.getMessage()), file=sys.stderr)

    def follow(self, event: str, amount: float) -> None:
        """Move the bar, on an event from the `progress` module."""
        if event == "expect":
            self.passes = _Passes(int(amount)) if amount else None
        elif self.passes and event == "next":
            self.passes.done += 1
            self.passes.share = 0.0
        elif self.passes:
            self.passes.share = amount
        if sys.stderr.isatty() and (event == "next" or time.monotonic() > self.last_drawn + 0.2):
            self.last_drawn = time.monotonic()
            self.show_stage()

    def show_stage(self) -> None:
        if not self.long_run or not self.stage:
            return
        if sys.stderr.isatty():
            line = self.stage + self.passes.bar() if self.passes else self.stage
            text = f"\r{line:<{_WIDTH}}"
        else:
            text = f"{self.stage} ...\n"
        print(text, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.long_run and self.stage and sys.stderr.isatty():
            print(f"\r{'':<{_WIDTH}}\r", end="", file=sys.stderr)
        self.stage = ""

    def start_showing(self) -> None:
        with self.lock:  # type: ignore[union-attr]
            self.long_run = True
            self.show_stage()


@contextmanager
def showing_progress() -> Iterator[None]:
    console, level = _Console(), log.level
    timer = threading.Timer(_PATIENCE if sys.stderr.isatty() else _PATIENCE_IN_A_LOG, console.start_showing)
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
