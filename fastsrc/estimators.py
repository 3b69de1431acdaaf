"""The methods as scikit-learn estimators. They use one thread unless ``n_jobs`` says more."""

from fastsrc._estimators.machines import LSSVMClassifier, SVMClassifier
from fastsrc._estimators.representation import SRClassifier

__all__ = ["LSSVMClassifier", "SRClassifier", "SVMClassifier"]

# Pickles name the public home, so the private modules are free to move.
for _estimator in (LSSVMClassifier, SRClassifier, SVMClassifier):
    _estimator.__module__ = __name__
