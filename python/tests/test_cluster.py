"""Chains as joblib tasks: the model is the local one, wherever they run."""

import importlib
import os
import pickle
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream
from scipy import sparse
from sklearn.model_selection import cross_val_score

from slabnet import SlabRegressor


def fit(houses, **parameters):
    """The bytes of the model, without the estimator around it."""
    return pickle.dumps(SlabRegressor(random_state=3, **parameters).fit(*houses)._model)


def fit_on_dask(houses, **parameters):
    with joblib.parallel_config(backend="dask"):
        return fit(houses, **parameters)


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


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_so_it_does_of_a_table_of_numbers_alone(client, convert):
    X = np.random.default_rng(0).normal(size=(301, 3))
    table = convert(X), X[:, 0] + X[:, 1] * X[:, 2]
    assert fit_on_dask(table, effort="quick") == fit(table, effort="quick")


def test_n_jobs_bounds_the_chains_that_are_under_way(houses, local, client, monkeypatch):
    futures, under_way, submit = [], [], client.submit

    def counted(*arguments, **keywords):
        under_way.append(1 + sum(not future.done() for future in futures))
        futures.append(submit(*arguments, **keywords))
        return futures[-1]

    monkeypatch.setattr(client, "submit", counted)
    assert fit_on_dask(houses, n_jobs=2) == local
    assert max(under_way) == 2 < len(futures)


def test_fits_inside_a_search_share_the_cluster(line, client):
    expected = cross_val_score(SlabRegressor(effort="quick"), *line, cv=2)
    with joblib.parallel_config(backend="dask"):
        assert np.array_equal(cross_val_score(SlabRegressor(effort="quick"), *line, cv=2), expected)


def test_a_task_that_dask_fails_ends_the_fit(houses, client):
    class Uninstalled(WorkerPlugin):
        def setup(self, worker):
            self.module = importlib.import_module("slabnet._fitting")
            sys.modules["slabnet._fitting"] = None

        def teardown(self, worker):
            sys.modules["slabnet._fitting"] = self.module

    client.register_plugin(Uninstalled(), name="uninstalled")
    try:
        with pytest.raises(ModuleNotFoundError, match="slabnet"):
            fit_on_dask(houses)
    finally:
        client.unregister_worker_plugin("uninstalled")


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
