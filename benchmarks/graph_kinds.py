"""Graphs of many kinds, each with its true classes. Every function takes a random generator."""

import networkx as nx
import numpy as np
from sklearn import datasets
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

from tests.datasets import planted, simple_graph


def blocks(sizes, inside, across, hubs=False):
    def draw(rng):
        y = np.repeat(np.arange(len(sizes)), sizes)
        activity = 1 + rng.pareto(2.5, len(y)) if hubs else np.ones(len(y))
        activity = np.outer(activity, activity) / activity.mean() ** 2
        return planted(y, inside * activity, across * activity, rng), y

    return draw


def similarities(load, measure, count=500, scaled=True):
    def draw(rng):
        X, y = load(return_X_y=True)
        some = rng.permutation(len(y))[:count]
        A = measure(scale(X[some]) if scaled else X[some])
        return A - np.diag(A.diagonal()), y[some]

    return draw


def nearest(count):
    return lambda X: kneighbors_graph(X, count).toarray()


def moons(return_X_y):
    return datasets.make_moons(400, noise=0.1, random_state=0)


def cliques(rng):
    return nx.to_numpy_array(nx.ring_of_cliques(6, 30)), np.arange(180) // 30


def stars(rng):
    """Each class is two stars whose hubs are linked, and a tenth of the leaves stray."""
    y, A = np.arange(240) // 60, np.zeros((240, 240))
    A[np.arange(240), np.arange(240) // 30 * 30] = A[
        np.arange(0, 240, 60), np.arange(30, 240, 60)
    ] = 1
    A[rng.integers(240, size=24), rng.integers(8, size=24) * 30] = 1
    return np.maximum(A, A.T) * (1 - np.eye(240)), y


def grid(rng):
    row, column = np.divmod(np.arange(400), 20)
    return nx.to_numpy_array(nx.grid_2d_graph(20, 20)), 2 * (row // 10) + column // 10


def real(name):
    return lambda rng: simple_graph(name)


# The blend's prior was chosen on these,
CHOSEN_ON = {
    "dense blocks": blocks([100] * 4, 0.6, 0.4),
    "sparse blocks": blocks([150] * 3, 0.05, 0.008),
    "crossing blocks": blocks([100] * 3, 0.02, 0.3),
    "uneven blocks with hubs": blocks([250, 100, 40], 0.12, 0.02, hubs=True),
    "cosines of digits": similarities(datasets.load_digits, cosine_similarity, scaled=False),
    "RBF kernel of irises": similarities(datasets.load_iris, rbf_kernel),
    "cosines of wines": similarities(datasets.load_wine, cosine_similarity),
    "cosines of unscaled irises": similarities(datasets.load_iris, cosine_similarity, scaled=False),
    "nearest digits": similarities(datasets.load_digits, nearest(8), scaled=False),
    "ring of cliques": cliques,
    "stars": stars,
    "football": real("football"),
    "polbooks": real("polbooks"),
    "adjnoun": real("adjnoun"),
    "cora": real("cora"),
}
# and not on these.
UNSEEN = {
    "ten small blocks": blocks([40] * 10, 0.3, 0.03),
    "sparse crossing blocks": blocks([200] * 2, 0.004, 0.04),
    "nearest on two moons": similarities(moons, nearest(10)),
    "nearest tumours": similarities(datasets.load_breast_cancer, nearest(10)),
    "grid": grid,
    "celegans_chem_253": real("celegans_chem_253"),
    "polblogs_1224": real("polblogs_1224"),
    "email_eu_core": real("email_eu_core"),
}


def few_of_each(y, count, rng):
    """This many labels of each class, but at most half of it."""
    classes = (np.flatnonzero(y == k) for k in np.unique(y))
    chosen = [rng.permutation(rows)[: min(count, max(len(rows) // 2, 1))] for rows in classes]
    return {int(i): y[i] for i in np.concatenate(chosen)}
