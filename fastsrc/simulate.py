"""Random graphs with known classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc import _checks
from fastsrc._inputs import matrices as _matrices

__all__ = ["sbm"]

# The blockmodel of the paper's simulations.
_PAPER_V = ((0.3, 0.1, 0.1), (0.1, 0.3, 0.1), (0.1, 0.1, 0.3))
_PAPER_PRIOR = (0.3, 0.4, 0.3)


def sbm(
    n: int, V: Any, prior: Any, *, directed: bool = True, rng: Any = None
) -> tuple[sparse.csr_array, NDArray[np.int64]]:
    """Draw a stochastic blockmodel, in time and memory that follow its edges.

    Parameters
    ----------
    n : int
        The number of vertices.
    V : array, K × K
        ``V[k, l]`` is the probability of an edge from a vertex of class k to one of class l.
    prior : array, K
        The probability of each class.
    directed : bool
        If False, ``V`` must be symmetric and each edge is stored both ways.
    rng : seed or Generator, optional

    Returns
    -------
    A : csr_array, n × n
        The float64 adjacency matrix, without loops.
    y : ndarray
        The classes, from 0 to K − 1.

    Examples
    --------
    >>> from fastsrc.simulate import sbm
    >>> A, y = sbm(4, [[1.0]], [1.0], rng=0)
    >>> A.nnz, y.tolist()
    (12, [0, 0, 0, 0])
    """
    _checks.check_count("n", n)
    _checks.check_flag("directed", directed)
    V, prior = _checked_model(V, prior)
    if not directed and not np.allclose(V, V.T, rtol=1e-12, atol=0):
        raise ValueError("V is not symmetric; pass (V + V.T) / 2, or directed=True")
    rng = np.random.default_rng(rng)
    y = rng.choice(len(prior), size=n, p=prior / prior.sum())
    members = [np.flatnonzero(y == k).astype(np.int32) for k in range(len(prior))]
    sources, targets = [], []
    for (k, other), probability in np.ndenumerate(V):
        pairs = _successes(len(members[k]) * len(members[other]), probability, rng)
        i, j = np.divmod(pairs, max(len(members[other]), 1))
        source, target = members[k][i], members[other][j]
        kept = source != target if directed else source < target
        sources.append(source[kept])
        targets.append(target[kept])
    if not directed:
        sources, targets = sources + targets, targets + sources
    edges = np.concatenate(sources), np.concatenate(targets)
    return sparse.csr_array((np.ones(len(edges[0])), edges), shape=(n, n)), y


def _successes(trials: int, probability: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """Which of some Bernoulli trials succeed, found from the geometric gaps between them."""
    found, last = [np.empty(0, np.int64)], -1
    while probability > 0 and last < trials - 1:
        expected = (trials - 1 - last) * probability
        gaps = rng.geometric(probability, int(expected + 4 * expected**0.5) + 1)
        positions = last + np.cumsum(np.minimum(gaps, trials + 1))
        found.append(positions[positions < trials])
        last = positions[-1]
    return np.concatenate(found)


def _checked_model(V: Any, prior: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    V, prior = _matrices.checked_array(V, "V", 2), _matrices.checked_array(prior, "prior", 1)
    if V.shape != (len(prior), len(prior)):
        raise ValueError(
            f"V has shape {V.shape} but prior has {len(prior)} classes; "
            "give V a row and a column for each class"
        )
    for name, values in (("V", V), ("prior", prior)):
        if len(outside := values[(values < 0) | (values > 1)]):
            raise ValueError(f"{name} holds {outside[0]}; use probabilities, in [0, 1]")
    if abs(prior.sum() - 1) > 1e-6:
        raise ValueError(f"prior sums to {prior.sum():.7g}, not to 1; divide it by its sum")
    return V, prior
