"""Boosted trees, by LightGBM. It gets one thread, since its OpenMP pool hangs after a fork."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Integers, Matrix

_FIXED = {
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "max_bin": 63,
    "feature_fraction": 0.5,
    "lambda_l2": 5.0,
}


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise ImportError(
            f"LightGBM cannot load ({error}); install OpenMP's runtime, which is libgomp1 on "
            "Debian and libomp in Homebrew"
        ) from None
    return lightgbm


class Booster(NamedTuple):
    """Trees that are fitted to two classes or more by log loss."""

    model: Any
    classes: Integers

    @classmethod
    def fit(
        cls, X: NDArray[Any], labels: Integers, rounds: int, leaves: int, learning_rate: float
    ) -> "Booster":
        """Grow the trees."""
        classes, numbers = np.unique(labels, return_inverse=True)
        count = len(classes)
        options = _FIXED | {
            "objective": "multiclass" if count > 2 else "binary",
            "num_class": count if count > 2 else 1,
            "num_leaves": leaves,
            "learning_rate": learning_rate,
            "min_data_in_leaf": int(np.clip(len(labels) // (4 * count), 1, 20)),
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
        }
        table = _lightgbm().Dataset(X, numbers, params=options)
        return cls(_lightgbm().train(options, table, rounds), classes)

    @classmethod
    def from_text(cls, text: str, classes: Integers) -> "Booster":
        """Read the trees in LightGBM's own format."""
        from threadpoolctl import threadpool_limits

        lightgbm = _lightgbm()
        try:
            with threadpool_limits(1, "openmp"):  # its parser takes no count of threads
                return cls(lightgbm.Booster(model_str=text), classes)
        except lightgbm.basic.LightGBMError as error:
            raise ValueError(f"LightGBM cannot read the trees: {error}") from None

    def logits(self, X: NDArray[Any]) -> Matrix:
        """Rows × ``classes``."""
        raw = np.asarray(self.model.predict(X, raw_score=True, num_threads=1))
        return raw if raw.ndim == 2 else np.column_stack([-raw / 2, raw / 2])

    def leaves(self, X: NDArray[Any]) -> NDArray[Any]:
        """Rows × trees: where each row lands."""
        return np.asarray(self.model.predict(X, pred_leaf=True, num_threads=1)).reshape(len(X), -1)
