"""Where a sweep's trials and the study's runs go. Either way it is a `concurrent.futures.Executor`."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from trdrbot.engine.terms.refusal import BadInput

DASK_WAIT_S = 30.0


class _Pool(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """A worker started here inherits the mask, so Ctrl-C cannot break into its imports."""
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(fn, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def local_processes(jobs: int) -> Iterator[Executor]:
    """Leaving ends any trial still running, and removes what it wrote."""
    others = set(multiprocessing.active_children())
    with (
        tempfile.TemporaryDirectory(prefix="trdrbot-sweep-") as scratch,
        _Pool(jobs, multiprocessing.get_context("spawn"), _begin, (scratch,)) as pool,
    ):
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _begin(scratch: str) -> None:
    # Ctrl-C reaches the whole process group, and is the parent's to deal with.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch
    threading.Thread(target=_end_with_parent, args=(scratch,), daemon=True).start()


def _end_with_parent(scratch: str) -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host
    except ImportError:
        raise BadInput("--dask needs the optional extra: pip install '.[dask]' in the checkout") from None
    with ExitStack() as stack:
        try:
            # A client that fails on its address prints a traceback when it is collected.
            get_address_host(address)
            client = Client(address, timeout=DASK_WAIT_S, set_as_default=False)  # type: ignore[no-untyped-call]
            stack.enter_context(client)
            client.wait_for_workers(1, timeout=DASK_WAIT_S)
        except (OSError, ValueError) as error:
            raise BadInput(f"cannot use the Dask cluster at {address}: {error}") from None
        # A file can change under the same name, so an earlier result is never reused.
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
