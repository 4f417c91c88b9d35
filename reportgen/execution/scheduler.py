"""Lets many plain functions share passes over the rows.

Each function runs in a thread of its own, and asks its questions as if it were alone. When every one of them is
waiting, one pass answers them all. So the number of passes is that of the longest chain of questions.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")
# It may answer only the first of the questions, and the others then wait for the next pass.
Pass = Callable[[list[Any]], list[Any]]
CURRENT: ContextVar["Gathering | None"] = ContextVar("gathering", default=None)


class Gathering:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._waiting: list[tuple[Any, Future[Any]]] = []
        self._stopped = False

    def lead(self, work: Callable[[], Result], make_pass: Pass) -> Result:
        """Does the work. The passes run in the caller's thread, so that Ctrl-C stops them."""
        self._running = 1
        outcome = self._start(work, lambda: self._count(-1))
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: not self._running)
                if not self._waiting:
                    return outcome.result()
                answers = make_pass([question for question, _ in self._waiting])
                answered, self._waiting = self._waiting[: len(answers)], self._waiting[len(answers) :]
                self._count(len(answered))
                while answered:  # each answer is let go as soon as its thread is done with it
                    answered.pop()[1].set_result(answers.pop())
        finally:
            with self._changed:
                self._stopped = True
                for _, reply in self._waiting:
                    reply.cancel()

    def ask(self, question: Any) -> Any:
        reply: Future[Any] = Future()
        with self._changed:
            self._waiting.append((question, reply))
            self._count(-1)
            if self._stopped:
                reply.cancel()
        return reply.result()

    def run_all(self, works: Sequence[Callable[[], Result]]) -> list[Result]:
        unfinished = len(works)

        def finish() -> None:
            nonlocal unfinished
            with self._changed:
                unfinished -= 1
                self._count(-1 if unfinished else 0)  # the last to finish hands its turn back to the caller

        self._count(len(works) - 1)
        return [outcome.result() for outcome in _settled([self._start(work, finish) for work in works])]

    def _count(self, change: int) -> None:
        with self._changed:
            self._running += change
            self._changed.notify()

    def _start(self, work: Callable[[], Result], finish: Callable[[], None]) -> "Future[Result]":
        outcome: Future[Result] = Future()

        def run() -> None:
            CURRENT.set(self)
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)
            finish()

        threading.Thread(target=run, daemon=True).start()
        return outcome


def _settled(outcomes: "list[Future[Result]]") -> "list[Future[Result]]":
    """A failure must not let the caller go on while the others still run."""
    for outcome in outcomes:
        outcome.exception()
    return outcomes
