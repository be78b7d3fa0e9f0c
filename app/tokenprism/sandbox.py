"""Run a user's tokenizer, pattern or template in a process that can be killed.

It contains accidents: hangs, aborts and runaway memory. Processes stay warm between calls.
"""

import faulthandler
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, ParamSpec, TypeVar

import psutil

from tokenprism.errors import BusyError, TokenprismError, library_errors
from tokenprism.limits import MB
from tokenprism.steps import Step, Watcher, ignore
from tokenprism.wanted import check_wanted

Args = ParamSpec("Args")
Result = TypeVar("Result")


_SECONDS_PER_MB = 3
_POLL_SECONDS = 0.02
_MOST_MEMORY_KEPT = 0.4  # of the cap. A process that still holds more after a long input is ended, to free it.
_parent: Connection | None = None  # set only inside a sandboxed process


def report_step(step: Step) -> None:
    """Tell the caller's watcher how a sandboxed function is getting on."""
    if _parent:
        _parent.send(("step", step))


def _serve(connection: Connection) -> None:
    global _parent
    _parent = connection
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a panic's message may quote the user's text
    with suppress(EOFError, OSError):
        while True:
            seconds, payload = connection.recv()
            faulthandler.dump_traceback_later(seconds + 5, exit=True)  # in case the server is gone by then
            try:
                with library_errors("It failed"):
                    function, args, kwargs = pickle.loads(payload)
                    connection.send(("result", function(*args, **kwargs)))
            except TokenprismError as error:
                connection.send(("error", error))
            faulthandler.cancel_dump_traceback_later()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        self.used_at = time.monotonic()
        theirs.close()

    def memory(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).memory_info().rss
        return 0

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class Runner:
    """Calls a function right here. The library uses this, since its caller's files are the caller's own risk."""

    def run(self, function: Callable[Args, Result], *args: Args.args, **kwargs: Args.kwargs) -> Result:
        return self.watch(ignore, 0, function, *args, **kwargs)

    def watch(
        self,
        watcher: Watcher,
        extra_seconds: float,
        function: Callable[Args, Result],
        *args: Args.args,
        **kwargs: Args.kwargs,
    ) -> Result:
        """Like `run`, for a job that reports its steps or needs more time than usual."""
        with library_errors("It failed"):
            return function(*args, **kwargs)

    def close(self, idle_for: float = 0) -> None:
        """End each process that has done nothing for so many seconds."""


class Sandbox(Runner):
    """Calls a module-level function in another process, under a deadline and a memory cap."""

    def __init__(self, seconds: float, megabytes: int, processes: int = 4) -> None:
        self.seconds, self.megabytes = seconds, megabytes
        self._idle: list[_Worker] = []
        self._slots = threading.BoundedSemaphore(processes)

    def watch(
        self,
        watcher: Watcher,
        extra_seconds: float,
        function: Callable[Args, Result],
        *args: Args.args,
        **kwargs: Args.kwargs,
    ) -> Result:
        payload = pickle.dumps((function, args, kwargs))
        seconds = self.seconds + extra_seconds + _SECONDS_PER_MB * len(payload) / MB
        if not self._slots.acquire(timeout=self.seconds * 2):
            raise BusyError("Too many custom tokenizers and templates are running at once. Try again in a moment.")
        try:
            worker = self._take()
            try:
                outcome, value = self._wait(worker, seconds, payload, watcher)
            except BaseException:
                worker.kill()
                raise
            if len(payload) > MB and worker.memory() > self.megabytes * MB * _MOST_MEMORY_KEPT:
                worker.kill()
            else:
                worker.used_at = time.monotonic()
                self._idle.append(worker)
        finally:
            self._slots.release()
        if outcome == "error":
            raise value
        result: Result = value
        return result

    def _take(self) -> _Worker:
        """The process used last, which most likely has the tokenizer loaded."""
        with suppress(IndexError):
            while not (worker := self._idle.pop()).process.is_alive():
                worker.kill()
            return worker
        return _Worker()

    def _wait(self, worker: _Worker, seconds: float, payload: bytes, watcher: Watcher) -> tuple[str, Any]:
        deadline = time.monotonic() + seconds
        try:
            worker.connection.send((seconds, payload))
            while time.monotonic() < deadline:
                outcome, value = worker.connection.recv() if worker.connection.poll(_POLL_SECONDS) else ("", None)
                if outcome in ("result", "error"):
                    return outcome, value
                watcher(value)
                check_wanted()
                if worker.memory() > self.megabytes * MB:
                    raise TokenprismError(
                        f"It was stopped for using over {self.megabytes:,} MB of memory. Try a smaller input, "
                        "or look for a loop or a huge number in the tokenizer or template."
                    )
        except (EOFError, OSError):
            raise TokenprismError(
                "It crashed its process, most likely by asking for a huge amount of memory."
            ) from None
        raise TokenprismError(
            f"It was stopped after {seconds:.0f} seconds. "
            "The usual cause is a pattern that backtracks, such as (a+)+b, or a template that loops without end."
        )

    def close(self, idle_for: float = 0) -> None:
        for worker in [worker for worker in self._idle if time.monotonic() - worker.used_at >= idle_for]:
            with suppress(ValueError):  # it has just been taken
                self._idle.remove(worker)
                worker.kill()
