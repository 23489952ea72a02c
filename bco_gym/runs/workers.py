"""Running independent pieces of work here, on local cores or on a Dask cluster."""

import itertools
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from functools import cache
from typing import Any, TypeVar

from bco_gym.errors import InputError, count, require
from bco_gym.loading import sources

T = TypeVar("T")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_START_UP_SECONDS = 2.0


class Workers:
    """Where work runs never changes a result: every piece carries its own seeds."""

    def __init__(self, workers: int | None = 1, scheduler: str | None = None) -> None:
        from joblib import cpu_count

        self.count = cpu_count() if workers is None else count("workers", workers, most=256)
        self._client = None if scheduler is None else _connect(scheduler)
        self._backlog = 0.0

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._client is not None:
            self._client.close()

    def map(self, pieces: Sequence[Callable[[], T]], seconds: float) -> list[T]:
        results = dict(self.finish(pieces, seconds))
        return [results[index] for index in range(len(pieces))]

    def finish(self, pieces: Sequence[Callable[[], T]], seconds: float) -> Iterator[tuple[int, T]]:
        """Each piece's index and result, as it ends. `seconds` is a rough guess at their cost."""
        self._backlog += seconds
        alone = self.count == 1 or len(pieces) == 1 or self._backlog < _START_UP_SECONDS
        if alone and self._client is None:
            for index, piece in enumerate(pieces):
                yield index, _on_one_thread(piece)
            return
        executor = self._executor()
        waiting, running = enumerate(pieces), dict[futures.Future[T], int]()
        window = 2 * self.count if self._client is None else 256  # Bounds the memory in flight.
        try:
            while True:
                for index, piece in itertools.islice(waiting, window - len(running)):
                    running[executor.submit(_unpack_and_run, _pack(piece))] = index
                if not running:
                    return
                for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except futures.BrokenExecutor:
            raise InputError(
                "A worker process died, from lack of memory or a crash in compiled code. Run the "
                "command again with the same --out to go on, perhaps with fewer --workers."
            ) from None
        finally:
            if running and self._client is None:
                executor.shutdown(wait=True, kill_workers=True)

    def _executor(self) -> Any:
        from joblib.externals.loky import get_reusable_executor

        if self._client is not None:
            return self._client.get_executor(pure=False)
        return get_reusable_executor(
            self.count, timeout=120, initializer=_settle, initargs=(os.getpid(),), env=_ONE_THREAD
        )


def _connect(address: str) -> Any:
    distributed = require("distributed", "dask")
    try:
        return distributed.Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _pack(piece: object) -> bytes:
    try:
        return sources.pack(piece)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"A player cannot be sent to workers: {error}. Use --workers 1.") from None


def _unpack_and_run(packed: bytes) -> Any:
    return _on_one_thread(pickle.loads(packed)[1])


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _on_one_thread(piece: Callable[[], T]) -> T:
    with _thread_pools().limit(limits=1):
        return piece()


def _settle(parent: int) -> None:
    """Leave Ctrl-C to the parent, keep users' prints off its stdout, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
