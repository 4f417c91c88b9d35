"""What a run says while it works. The command shows it; a program may listen to the `reportgen` logger."""

import logging

log = logging.getLogger("reportgen")


def stage(name: str) -> None:
    log.debug(name)
