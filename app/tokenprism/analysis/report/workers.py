"""Where a report's shards run. Each is a plain Executor, so the scheduling is its library's."""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, NamedTuple

from tokenprism.errors import TokenprismError, extra, library_errors
from tokenprism.limits import CORES
from tokenprism.sandbox import Runner
from tokenprism.steps import Step

_SECONDS_FOR_A_SHARD = 120  # in a server's sandbox
_SECONDS_TO_CONNECT = 10


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]
    threads: int  # how many shards they can run at once


Pool = AbstractContextManager[Workers]


@contextmanager
def in_this_process() -> Iterator[Workers]:
    """On threads, which share one copy of each tokenizer. The libraries encode plain text without the GIL."""
    pool = ThreadPoolExecutor(CORES)
    try:
        yield Workers(pool.submit, CORES)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def in_other_processes() -> Iterator[Workers]:
    """For chats, whose templates hold the GIL. loky's processes, unlike Python's, need no `__main__` guard."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(CORES, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield Workers(pool.submit, CORES)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def in_the_sandbox(sandbox: Runner) -> Iterator[Workers]:
    is_over = False

    def watcher(_: Step | None) -> None:
        if is_over:
            raise TokenprismError("The report has ended.")

    def run(*call: Any) -> Any:
        return sandbox.watch(watcher, _SECONDS_FOR_A_SHARD, *call)

    with in_this_process() as waiting:
        try:
            yield Workers(partial(waiting.submit, run), waiting.threads)
        finally:
            is_over = True


@contextmanager
def on_dask(address: str) -> Iterator[Workers]:
    with extra("dask", "Running on a Dask cluster"):
        from distributed import Client
    with library_errors("The Dask cluster can't be reached"):
        client: Any = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    with client:
        with library_errors("The Dask cluster has no workers"):
            client.wait_for_workers(1, timeout=6 * _SECONDS_TO_CONNECT)
        yield Workers(client.get_executor(pure=False).submit, sum(client.nthreads().values()))
