"""The scheduler merges the sums that many analyses need into few passes over streamed rows.

An analysis is a plain function that states each sum as it needs it. It then gives way to the next, as a greenlet, so
that all of them take turns on one thread. When every one is waiting, one pass answers them all. The number of passes
is that of the longest chain of sums, and only the pass itself runs on the pool of threads.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

Result = TypeVar("Result")
# A pass turns questions into answers. It may answer only the first few, and the others then wait for the next pass.
Pass = Callable[[list[Any]], list[Any]]
CURRENT: ContextVar["Scheduler | None"] = ContextVar("scheduler", default=None)


class Scheduler:
    def __init__(self, make_pass: Pass) -> None:
        self._make_pass = make_pass
        self._loop = greenlet(self._run)  # a pass that fails, or Ctrl-C, raises in the code that made the scheduler
        self._ready: deque[greenlet] = deque()
        self._unfinished = {self._loop}
        self._asked: list[tuple[Any, Future[Any]]] = []

    def ask(self, question: Any) -> Any:
        """Return the answer to a question, after waiting for the pass that gives it."""
        reply: Future[Any] = Future()
        self._asked.append((question, reply))
        return self._wait(reply)

    def begin(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Begin some work, and return the function that waits for its result."""
        outcome: Future[Result] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
            finally:
                self._unfinished.discard(getcurrent())

        task = greenlet(run, self._loop)
        task.gr_context = copy_context()
        self._ready.append(task)
        self._unfinished.add(task)
        return lambda: self._wait(outcome)

    def _wait(self, outcome: "Future[Result]") -> Result:
        if not outcome.done():
            waiting = getcurrent()
            outcome.add_done_callback(lambda _: self._ready.append(waiting))
            self._loop.switch()
        return outcome.result()

    def _run(self) -> None:
        while True:
            while self._ready:
                self._ready.popleft().switch()
            answers = self._make_pass([question for question, _ in self._asked])
            answered = deque(self._asked[: len(answers)])
            self._asked = self._asked[len(answers) :]
            while answered:  # nothing here names a reply, so each answer is freed once its analysis is done with it
                answered.popleft()[1].set_result(answers.pop(0))

    def close(self) -> None:
        """End the waiting greenlets, which would otherwise hold their arrays for good."""
        for task in list(self._unfinished):
            task.parent = getcurrent()
            task.throw()


@contextmanager
def scheduling(make_pass: Pass) -> Iterator[None]:
    scheduler = Scheduler(make_pass)
    token = CURRENT.set(scheduler)
    try:
        yield
    finally:
        CURRENT.reset(token)
        scheduler.close()
