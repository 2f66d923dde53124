"""A model's chains, for ArviZ's plots and diagnostics."""

from typing import Any

import numpy as np

from slabnet._messages import SlabError

_VARIABLES = {"prediction": "predictions", "links": "links", "width_multiplier": "width_multiplier"}


def inference_data(traces: list[dict[str, Any]]) -> Any:
    """ArviZ needs chains of one length, so each gives as many of its last draws as the shortest has."""
    if not traces:
        raise SlabError('to_arviz needs Markov chains, which only the methods "sample" and "exact" run')
    try:
        import arviz
    except ImportError as missing:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from missing
    draws = min(len(trace["links"]) for trace in traces)
    posterior = {
        name: np.array([trace[field][-draws:] for trace in traces])
        for name, field in _VARIABLES.items()
        if traces[0][field]
    }
    dims = {"prediction": ["row"]}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(posterior=posterior, dims=dims)
    return arviz.from_dict({"posterior": posterior}, dims=dims)
