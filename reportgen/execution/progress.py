"""What a run says while it works.

The command shows it; a program may listen to the `reportgen` logger.
"""

import logging

log = logging.getLogger("reportgen")
PASSES = logging.DEBUG - 5  # the level of the events below, which come many times a second


def stage(name: str) -> None:
    log.debug(name)


def expect_passes(count: int) -> None:
    """Note that the rows will be read about this many times from now on."""
    log.log(PASSES, "expect", extra={"amount": count})


def next_pass() -> None:
    log.log(PASSES, "next", extra={"amount": 1})


def advance(share: float) -> None:
    """Note that this much of the pass is done."""
    log.log(PASSES, "advance", extra={"amount": share})
