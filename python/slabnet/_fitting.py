"""Running a fit: on this machine's threads, or a chain per task under a joblib backend."""

from functools import partial
from typing import NamedTuple

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from slabnet import _native
from slabnet._cells import Column
from slabnet._parameters import Flags
from slabnet._progress import Display


class Outcome(NamedTuple):
    model: _native.Model
    # What cut the fit short, which is most often KeyboardInterrupt.
    raised: BaseException | None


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
        parallel = Parallel(
            n_jobs=n_jobs or backend_jobs or -1,
            batch_size=1,
            return_as="generator_unordered" if backend.supports_return_generator else "list",
        )
        return _spread(_native.Job(table, local_flags), columns, flags, parallel, display)
    finally:
        display.clear()


def _spread(
    job: _native.Job, columns: list[Column], flags: Flags, parallel: Parallel, display: Display
) -> Outcome:
    chains = job.chains()
    # The table travels inside each task. Dask would keep an argument on one worker, and lose it with that.
    task = partial(_run_chain, columns, flags if chains == 1 else [*flags, ("threads", "1")])
    parts: list[bytes] = []
    raised = None
    try:
        display.update("sampling", 0.0)
        for part in parallel(delayed(task)(index) for index in range(chains)):
            parts.append(part)
            display.update("sampling", len(parts) / chains)
    except KeyboardInterrupt as interrupt:
        if not parts:
            raise
        raised = interrupt
    return Outcome(job.finish(parts), raised)


def _run_chain(columns: list[Column], flags: Flags, index: int) -> bytes:
    return _native.Job(_native.Table(columns), flags).run_chain(index)
