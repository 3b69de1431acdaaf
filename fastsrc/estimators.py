"""The methods as scikit-learn estimators. They use one thread unless ``n_jobs`` says more."""

from fastsrc._estimators.automatic import AutoClassifier
from fastsrc._estimators.machines import LSSVMClassifier, SVMClassifier
from fastsrc._estimators.representation import SRClassifier

__all__ = ["AutoClassifier", "LSSVMClassifier", "SRClassifier", "SVMClassifier"]
