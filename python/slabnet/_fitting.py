"""Running a fit: on this machine's threads, or a chain per task under a joblib backend."""

import pickle
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from slabnet import _native
from slabnet._cells import Column, as_floats
from slabnet._parameters import Flags
from slabnet._progress import Display


class Outcome(NamedTuple):
    model: _native.Model
    # What cut the fit short, which is most often KeyboardInterrupt.
    raised: BaseException | None


class _Task(NamedTuple):
    """A chain. The table travels inside each, so that no worker's death can lose it."""

    columns: list[Column]
    flags: Flags
    chain: int


Tasks = list[_Task]
Parts = Generator[bytes, None, None]


@dataclass
class _Sealed:
    """Unpickling it runs the chain. Dask's scheduler sees only bytes, and so needs no slabnet."""

    task: _Task

    def __reduce__(self) -> tuple[Callable[..., bytes], tuple[Any, ...]]:
        return _run_chain, tuple(self.task)


def run(
    columns: list[Column], flags: Flags, threads: int | None, n_jobs: int | None, display: Display
) -> Outcome:
    """Fits a model to `columns`. It is the same model wherever its chains run."""
    table = _native.Table(columns)
    local_flags = flags if threads is None else [*flags, ("threads", str(threads))]
    # This is a backend of threads unless the user chose another.
    backend, backend_jobs = get_active_backend(prefer="threads")
    try:
        if getattr(backend, "uses_threads", False) or (n_jobs or backend_jobs) == 1:
            return Outcome(*_native.fit(table, local_flags, display.update))
        run_tasks = partial(
            _on_dask if hasattr(backend, "client") else _on_joblib, backend, n_jobs or backend_jobs or -1
        )
        return _spread(_native.Job(table, local_flags), columns, flags, run_tasks, display)
    finally:
        display.clear()


def _spread(
    job: _native.Job,
    columns: list[Column],
    flags: Flags,
    run_tasks: Callable[[Tasks], Parts],
    display: Display,
) -> Outcome:
    chains = job.chains()
    tasks = [_Task(columns, flags if chains == 1 else [*flags, ("threads", "1")], at) for at in range(chains)]
    parts: list[bytes] = []
    raised = None
    try:
        display.update("sampling", 0.0)
        with closing(run_tasks(tasks)) as finished:
            for part in finished:
                parts.append(part)
                display.update("sampling", len(parts) / chains)
    except KeyboardInterrupt as interrupt:
        if not parts:
            raise
        raised = interrupt
    return Outcome(job.finish(parts), raised)


def _on_joblib(backend: Any, n_jobs: int, tasks: Tasks) -> Parts:
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    yield from Parallel(n_jobs, batch_size=1, return_as=return_as)(
        delayed(_run_chain)(*task) for task in tasks
    )


def _on_dask(backend: Any, n_jobs: int, tasks: Tasks) -> Parts:
    """Through the client itself: joblib ignores `n_jobs` there, and waits for ever if Dask fails a task."""
    from distributed import wait

    # This also refuses a cluster that gets no worker.
    threads = backend.effective_n_jobs(-1)
    most = len(tasks) if n_jobs == -1 else n_jobs if n_jobs > 0 else max(1, threads + 1 + n_jobs)
    waiting, running = list(tasks), set[Any]()
    try:
        with backend.retrieval_context():
            while waiting or running:
                while waiting and len(running) < most:
                    sealed = pickle.dumps(_Sealed(waiting.pop()))
                    running.add(
                        backend.client.submit(pickle.loads, sealed, pure=False, **backend.submit_kwargs)
                    )
                done, running = wait(running, return_when="FIRST_COMPLETED")
                yield from (future.result() for future in done)
    finally:
        backend.client.cancel(list(running))


def _run_chain(columns: list[Column], flags: Flags, index: int) -> bytes:
    # Arrays that came over a network need not be aligned.
    columns = [it if isinstance(it.cells, list) else it._replace(cells=as_floats(it.cells)) for it in columns]
    return _native.Job(_native.Table(columns), flags).run_chain(index)
