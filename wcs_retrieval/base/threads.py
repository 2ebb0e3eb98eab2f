"""Threads for work that may hang, such as a request to a frozen server."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")


class DaemonThreads(Executor):
    """Python joins a ThreadPoolExecutor's threads at exit, which would hold up Ctrl-C."""

    def __init__(self, count: int) -> None:
        self._jobs = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]()
        self._closed = False
        for _ in range(count):
            threading.Thread(target=self._work, daemon=True).start()

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        if self._closed:
            raise RuntimeError("These threads are closed.")
        future = Future[Result]()
        self._jobs.put((future, partial(work, *args, **kwargs)))
        return future

    def close(self) -> None:
        """Cancel the jobs that have not started, and wait for none."""
        self._closed = True
        self._jobs.put(None)

    def _work(self) -> None:
        for future, work in iter(self._jobs.get, None):
            if self._closed:
                future.cancel()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
        self._jobs.put(None)  # For the next thread.
