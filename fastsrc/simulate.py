"""Random graphs with known classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc import _checks
from fastsrc._inputs import containers as _containers
from fastsrc._inputs import matrices as _matrices
from fastsrc._inputs import vertices as _vertices
from fastsrc._tasks import classes as _classes

__all__ = ["consistency_margin", "contaminate", "sbm"]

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


def consistency_margin(V: Any, prior: Any) -> float:
    """By how much a blockmodel meets the condition of the paper's Theorem 1.

    The condition says that, as the graph grows, a vertex is closer in angle to its own class
    than to any other. It is sufficient for screening to be consistent, and not necessary.

    Parameters
    ----------
    V, prior
        As for `sbm`.

    Returns
    -------
    float
        The least left side less right side over all ordered pairs of classes: positive exactly
        when the condition holds, and inf for one class.

    Examples
    --------
    >>> from fastsrc.simulate import consistency_margin
    >>> consistency_margin([[0.5, 0], [0, 0.5]], [0.5, 0.5])
    0.25
    """
    V, prior = _checked_model(V, prior)
    products, lengths = np.einsum("k,ik,jk->ij", prior, V, V), np.sqrt((prior * V).sum(axis=1))
    sides = products / np.where(lengths > 0, lengths, 1)
    margins = sides.diagonal()[:, None] - sides
    return float(margins[~np.eye(len(V), dtype=bool)].min(initial=np.inf))


def contaminate(A: Any, rate: float, *, y: Any = None, rng: Any = None) -> Any:
    """A copy of a graph in which each row has lost a random share of its coordinates.

    With ``y`` this is the paper's scheme, in which all rows of a class lose the same
    coordinates. **That writes the labels into the graph**: the error falls as the rate rises,
    even for meaningless labels. To measure robustness, omit ``y``.

    Parameters
    ----------
    A : array, sparse matrix or graph
        It is never changed.
    rate : float
        The share of the coordinates, from 0 to 1, rounded to a whole number of them.
    y : labels, optional
        As for `fastsrc.loo`. An unlabelled vertex loses its own coordinates.
    rng : seed or Generator, optional

    Returns
    -------
    ndarray, csr_array or Graph
        Dense or sparse like ``A``; a `fastsrc.io.Graph` where ``A`` has ids.

    Examples
    --------
    >>> import numpy as np
    >>> from fastsrc.simulate import contaminate
    >>> contaminate(np.ones((4, 4)), 0.25, rng=0).sum(axis=1)
    array([3., 3., 3., 3.])
    """
    _checks.check_number("rate", rate)
    if rate > 1:
        raise ValueError(f"rate is {rate}; pass a share from 0 to 1")
    matrix, ids = _vertices.matrix_and_ids(_containers.matrix_in(A, "A", "graph"), "A", "graph")
    (n, m) = matrix.shape
    rng = np.random.default_rng(rng)
    edges = _matrices.as_sparse(matrix).tocoo()
    numbers = np.full(n, -1) if y is None else _classes.Classes.read(y, ids, None).numbers
    group = np.where(numbers >= 0, numbers + n, np.arange(n))
    # Only the coordinates that a group uses matter: draw how many of them go, and then which.
    pairs, pair_of_edge = np.unique(group[edges.row] * m + edges.col, return_inverse=True)
    _, starts, used = np.unique(pairs // max(m, 1), return_index=True, return_counts=True)
    lost = rng.hypergeometric(used, m - used, round(rate * m))
    rank = np.argsort(np.lexsort([rng.random(len(pairs)), np.repeat(starts, used)]))
    kept = (rank >= np.repeat(starts + lost, used))[pair_of_edge]
    result = sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), shape=(n, m))
    if ids.names is not None:
        return _vertices.Graph(result, ids.names.tolist(), f"contaminated at rate {rate}")
    return result.toarray() if isinstance(matrix, np.ndarray) else result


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
