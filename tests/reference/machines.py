"""The kernel machines that have a closed form, solved as written."""

import numpy as np


def kernel_matrix(X, Z, kernel, gamma, degree=3, coef0=1):
    if kernel == "rbf":
        return np.exp(-gamma * ((X[:, None] - Z) ** 2).sum(axis=2))
    return X @ Z.T if kernel == "linear" else (gamma * X @ Z.T + coef0) ** degree


def targets(y):
    return np.where(y[:, None] == np.unique(y), 1.0, -1.0)


def lssvm(K, y, query_kernel, C):
    t = len(y)
    system = np.block([[0, np.ones(t)], [np.ones((t, 1)), K + np.eye(t) / C]])
    solution = np.linalg.solve(system, np.vstack([np.zeros(len(set(y))), targets(y)]))
    return query_kernel @ solution[1:] + solution[0]


def linear(X, y, Q, ridge):
    m = X.shape[1]
    system = np.vstack([np.c_[X, np.ones(len(X))], ridge**0.5 * np.eye(m, m + 1)])
    wanted = np.vstack([targets(y), np.zeros((m, len(set(y))))])
    return np.c_[Q, np.ones(len(Q))] @ np.linalg.lstsq(system, wanted, rcond=1e-11)[0]
