"""Four well-known classifiers of vertices. Each returns its error on a simple graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold
from sklearn.preprocessing import normalize


def held_out_error(scores, y):
    """A tie goes to the class with more labels."""
    others = np.bincount(y) - np.eye(y.max() + 1)[y]
    is_best = scores >= scores.max(axis=1, keepdims=True) - 1e-12
    return np.mean((is_best * others).argmax(axis=1) != y)


def vote(A, y):
    """The neighbours' majority, by leave-one-out."""
    return held_out_error(A @ np.eye(y.max() + 1)[y], y)


def diffusion(A, y):
    """Label spreading to convergence, by leave-one-out, at the better of two α."""
    root, errors = sparse.diags_array(A.sum(axis=1).clip(1) ** -0.5), []
    for alpha in (0.5, 0.9):
        reach = np.linalg.inv(np.eye(len(y)) - alpha * (root @ A @ root).toarray())
        np.fill_diagonal(reach, 0)
        errors.append(held_out_error(reach @ np.eye(y.max() + 1)[y], y))
    return min(errors)


def discriminant_error(embed, y):
    """Twenty folds. ``embed`` gets the rows whose labels it may use."""
    wrong = 0
    for train, test in KFold(20, shuffle=True, random_state=0).split(y):
        Z = embed(train)
        wrong += np.sum(
            LinearDiscriminantAnalysis().fit(Z[train], y[train]).predict(Z[test]) != y[test]
        )
    return wrong / len(y)


def spectral_lda(A, y):
    """The adjacency spectral embedding, in the best of five dimensions."""
    values, vectors = eigsh(A, 64, v0=np.random.default_rng(0).random(len(y)))
    Z = (vectors * abs(values) ** 0.5)[:, np.argsort(-abs(values))]
    return min(discriminant_error(lambda _, d=d: Z[:, :d], y) for d in (4, 8, 16, 32, 64))


def encoder_lda(A, y):
    """The graph encoder embedding: each vertex's mean edge to each class, at unit norm."""

    def embed(train):
        members = np.eye(y.max() + 1)[y[train]]
        return normalize(A[:, train] @ (members / members.sum(axis=0).clip(1)))

    return discriminant_error(embed, y)


PEERS = vote, diffusion, spectral_lda, encoder_lda
