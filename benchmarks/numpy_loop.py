"""The peer for screening: the fastest plain NumPy loop that we could write."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from benchmarks.workloads import default_s


def shared_gram(A: sparse.csr_array) -> np.ndarray:
    """All inner products, by whichever of sparse and dense multiplication is faster."""
    if A.nnz < 0.03 * A.shape[0] ** 2:
        return (A @ A.T).toarray()
    dense = A.toarray()
    return dense @ dense.T


def screen_loo(A: sparse.csr_array, y: np.ndarray, labels_only: bool) -> np.ndarray:
    """Leave-one-out predictions with the default options, for classes numbered from 0.

    With ``labels_only`` it solves nothing where the kept atoms are all of one class.
    """
    n, s = len(y), default_s(len(y))
    gram, columns = shared_gram(A), A.T.tocsr().toarray()
    squares, flat = gram.diagonal().copy(), gram.ravel()
    sizes = np.bincount(y)
    one_hot = np.eye(len(sizes))[y]
    others = sizes - one_hot
    # Breaks ties between cosines towards the lower index.
    nudge = np.arange(n) * 1e-15
    work_size = int(lapack.dgelsy_lwork(s, s, 1, 1e-12)[0])
    scores = np.zeros((n, len(sizes)))
    for i in range(n):
        column = columns[i]
        products = gram[i] - column[i] * column if column[i] else gram[i].copy()
        own, products[i] = products[i], 0.0
        chosen = (products > 0).nonzero()[0]
        if len(chosen) == 0:
            continue
        removed = column[chosen]
        scale = (squares[chosen] - removed * removed) ** -0.5
        cosines = products[chosen] * scale * own**-0.5
        if len(chosen) > s:
            best = (nudge[chosen] - cosines).argpartition(s)[:s]
            best.sort()
            chosen, removed, scale, cosines = (v[best] for v in (chosen, removed, scale, cosines))
        if labels_only and not np.count_nonzero((labels := y[chosen]) != labels[0]):
            scores[i, labels[0]] = 1.0
            continue
        local = flat.take(chosen[:, None] * n + chosen)
        touched = removed.nonzero()[0]
        local[touched] -= removed[touched, None] * removed
        local *= scale
        local *= scale[:, None]
        factor, coef, info = lapack.dposv(local.T, cosines, lower=1)
        if info or factor.diagonal().min() < 1e-6:
            pivots = np.zeros(len(chosen), np.int32)
            coef = lapack.dgelsy(local.T, cosines, pivots, 1e-12, work_size)[1]
        by_class = one_hot[chosen] * coef[:, None]
        fits = np.einsum("ak,ak->k", local @ by_class, by_class)
        scores[i] = abs(cosines @ by_class) * (fits > 1e-14) / np.sqrt(np.maximum(fits, 1e-14))
    scores[others == 0] = -np.inf
    return np.argmax(others * (scores >= scores.max(axis=1, keepdims=True) - 1e-9), axis=1)
