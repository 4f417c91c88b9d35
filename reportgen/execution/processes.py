"""Processes that draw, lay out and read saved reports for the command. That is Python's work, so threads cannot.

Helpers only save time: whatever one fails to do, the command does itself, and so meets any error in the usual way.
"""

import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection, Pipe
from queue import PriorityQueue
from typing import Any, NamedTuple, NoReturn, TypeVar

Result = TypeVar("Result")
_MOST = 4


class _Line(NamedTuple):
    """One end of a conversation."""

    heard: "Connection[Any, Any]"
    said: "Connection[Any, Any]"

    def close(self) -> None:
        self.heard.close()
        self.said.close()


@dataclass(frozen=True)
class Helpers:
    jobs: PriorityQueue[tuple[bool, int, Callable[[], Any], Future[Any]]] = field(default_factory=PriorityQueue)
    turns: Iterator[int] = field(default_factory=itertools.count)

    def begin(self, function: Callable[..., Result], *arguments: Any, can_wait: bool = False) -> Callable[[], Result]:
        """Returns what gives the result. `function` is sent by its name."""
        job, answer = partial(function, *arguments), Future[Result]()
        self.jobs.put((can_wait, next(self.turns), job, answer))
        return lambda: job() if answer.exception() else answer.result()

    def hand_out(self, line: _Line) -> None:
        while True:
            *_, job, answer = self.jobs.get()
            try:
                line.said.send(job)
                answer.set_result(line.heard.recv())
            except Exception as error:
                answer.set_exception(error)


def forked(warm_up: Callable[[], object]) -> Helpers | None:
    """Call this before any thread starts. One process warms up while the caller goes on, and then it divides."""
    # Elsewhere a fork is unsafe or missing.
    count = min(len(os.sched_getaffinity(0)), _MOST) if sys.platform == "linux" else 1
    if count < 2:
        return None
    pipes = [(Pipe(duplex=False), Pipe(duplex=False)) for _ in range(count)]
    ours = [_Line(answers[0], questions[1]) for questions, answers in pipes]
    theirs = [_Line(questions[0], answers[1]) for questions, answers in pipes]
    if _is_child():
        _help(warm_up, theirs, ours)
    helpers = Helpers()
    for own, other in zip(ours, theirs, strict=True):
        other.close()
        threading.Thread(target=helpers.hand_out, args=(own,), daemon=True).start()
    return helpers


def _is_child() -> bool:
    try:
        return os.fork() == 0
    except OSError:  # no room for another process: its line closes, as if it had failed
        return False


def _help(warm_up: Callable[[], object], lines: list[_Line], others: list[_Line]) -> NoReturn:
    """Ends at the first error, or when its line closes, which it does however the command ends."""
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):  # or whoever reads the command's output would wait for this process too
            os.dup2(nowhere, stream)
        for line in others:
            line.close()
        warm_up()
        own = next((line for line in lines[1:] if _is_child()), lines[0])
        for line in lines:
            if line is not own:
                line.close()
        while True:
            own.said.send(own.heard.recv()())
    finally:
        os._exit(0)
