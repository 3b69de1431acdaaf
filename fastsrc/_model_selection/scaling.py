"""Put a member's scores on one scale across its fits, so that one weight serves them all.

A fit to more labels can give larger scores, and a class with more or better-connected labels can
score higher at every vertex. Both show in the scores of a fixed sample of unlabelled vertices.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Matrix, Vector

_TRUSTED = 30  # the held-out scores count as this many of the sample's
# A mean score that is small beside the scores' variance tells which classes are common, and stays.
_KEPT_VARIANCE = 0.1


class Scaled(NamedTuple):
    """A member's held-out scores, and how to scale those of its fit to all the labels alike."""

    held_out: Matrix
    centre: Vector
    factor: float


def scaled(folds: list[Matrix], samples: list[Matrix]) -> Scaled:
    """From each fold's held-out scores, and the sample's under each fold and then the whole fit."""
    folds, samples = (
        [s - s.mean(axis=1, keepdims=True) for s in each] for each in (folds, samples)
    )
    size = len(samples[0])
    means = np.array([each.sum(axis=0) / max(size, 1) for each in samples])
    usual = means[: max(len(folds), 1)].mean(axis=0)
    drifts = (means - usual) * size / (size + 1)
    held_out = np.concatenate(
        [samples[0][:0], *(s - d for s, d in zip(folds, drifts, strict=False))]
    )
    mean = (held_out.sum(axis=0) + size * usual) / (len(held_out) + size)

    trusted = min(len(held_out), _TRUSTED)
    pooled = ((held_out - mean) ** 2).sum() * trusted / max(len(held_out), 1)
    squares = [
        ((each - drift - mean) ** 2).sum() for each, drift in zip(samples, drifts, strict=True)
    ]
    variances = (np.array(squares) + pooled) / (size + trusted)
    noise = _KEPT_VARIANCE * variances[-1]
    kept = mean * noise / (noise + mean @ mean or 1)
    spreads = np.sqrt(variances + kept @ kept)
    factors = 1 / np.where(spreads > 1e-9, spreads, np.inf)  # a member may say nothing
    held_out += kept - mean
    held_out *= np.repeat(factors[:-1], [len(each) for each in folds])[:, None]
    return Scaled(held_out, drifts[-1] + mean - kept, float(factors[-1]))
