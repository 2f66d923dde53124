"""Chains as joblib tasks: the model is the local one, wherever they run."""

import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from distributed import Client, LocalCluster, get_task_stream

from slabnet import SlabRegressor


def fit(houses):
    """The bytes of the model, without the estimator around it."""
    return pickle.dumps(SlabRegressor(random_state=3).fit(*houses)._model)


def fit_on_dask(houses):
    with joblib.parallel_config(backend="dask"):
        return fit(houses)


@pytest.fixture(scope="module")
def local(houses):
    return fit(houses)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_dask_gives_the_local_model(houses, local, client):
    with get_task_stream(client) as stream:
        assert fit_on_dask(houses) == local
    assert len({task["worker"] for task in stream.data}) == 2


def busy_workers(client):
    """The process ids of the cluster's workers that are running a chain."""
    ids = client.run(lambda dask_worker: dask_worker.state.executing_count and os.getpid())
    return [pid for pid in ids.values() if pid]


def test_a_worker_may_be_killed_midway(houses, local, client):
    with ThreadPoolExecutor(1) as background:
        fitting = background.submit(fit_on_dask, houses)
        while not (busy := busy_workers(client)):
            assert not fitting.done(), "the fit ended before a worker could be killed"
            time.sleep(0.005)
        os.kill(busy[0], signal.SIGKILL)
        assert fitting.result(timeout=240) == local


def test_a_backend_that_returns_all_results_at_once_gives_the_local_model(houses, local):
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        assert fit(houses) == local
