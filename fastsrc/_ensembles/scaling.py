"""Put a member's scores on one scale across its fits, so that one weight serves them all.

A fit to more labels can give larger scores, and a class with more or better-connected labels can
score higher at every vertex. Both show in the scores of a fixed sample of unlabelled vertices.
"""

import numpy as np

from fastsrc._constants import Matrix, Vector

_TRUSTED = 30  # the held-out scores count as this many of the sample's
# A mean score that is small beside the scores' variance tells which classes are common, and stays.
_KEPT_VARIANCE = 0.1


class Scale:
    """What turns a member's scores, under any of its fits, to a common centre and a spread of 1."""

    def __init__(self, folds: list[Matrix], samples: list[Matrix]) -> None:
        """From each fold's held-out scores, and the sample's under the fit without that fold."""
        size, self.trusted = len(samples[0]), min(sum(map(len, folds)), _TRUSTED)
        self.usual = np.mean(
            [_centred(each).sum(axis=0) / max(size, 1) for each in samples], axis=0
        )
        parts = [_centred(s) - self._drift(each) for s, each in zip(folds, samples, strict=False)]
        scores = np.concatenate([samples[0][:0], *parts])
        self.mean = (scores.sum(axis=0) + size * self.usual) / (len(scores) + size)
        self.pooled = ((scores - self.mean) ** 2).sum() * self.trusted / max(len(scores), 1)
        noise = _KEPT_VARIANCE * np.mean([self._variance(each) for each in samples])
        self.kept = self.mean * noise / (noise + self.mean @ self.mean or 1)

    def of(self, sample: Matrix) -> tuple[Vector, float]:
        """The centre to subtract and then the factor, for the fit that scored the sample so."""
        spread = np.sqrt(self._variance(sample) + self.kept @ self.kept)
        centre = self._drift(sample) + self.mean - self.kept
        return centre, float(1 / spread) if spread > 1e-9 else 0.0  # a member may say nothing

    def applied(self, scores: Matrix, sample: Matrix) -> Matrix:
        """Some scores of that fit, scaled."""
        centre, factor = self.of(sample)
        return (_centred(scores) - centre) * factor

    def _drift(self, sample: Matrix) -> Vector:
        return (_centred(sample) - self.usual).sum(axis=0) / (len(sample) + 1)

    def _variance(self, sample: Matrix) -> float:
        squares = ((_centred(sample) - self._drift(sample) - self.mean) ** 2).sum()
        return float(squares + self.pooled) / (len(sample) + self.trusted)


def _centred(scores: Matrix) -> Matrix:
    """A softmax ignores what all the classes share."""
    return scores - scores.mean(axis=1, keepdims=True)
