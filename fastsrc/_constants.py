"""The array types, the status and stop codes, and every numerical tolerance."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Integers = NDArray[np.int64]
Indices = NDArray[np.uint32]
Flags = NDArray[np.bool_]
Marks = NDArray[np.int8]  # a small code for each entry, such as its status

# An entry's status, in rising order of precedence.
STATUS_NAMES = ("ok", "ill_conditioned", "tie", "no_evidence", "not_converged")
OK, ILL_CONDITIONED, TIE, NO_EVIDENCE, NOT_CONVERGED = range(5)

# Why a sparse solve ended.
STOP_NAMES = ("eps", "lam", "s", "exhausted", "not_converged")
AT_EPS, AT_LAM, AT_S, EXHAUSTED, STEP_CAP = range(5)

# The tolerances are for atoms and queries of unit norm.

# Cosines this close are equal, and one this small is zero: well above rounding error.
COSINE = 1e-12

# Atoms whose entries in a common column differ by this share may tie with a faint query.
NEAR_TIE = 1e-6
# A squared Cholesky pivot this small marks an atom that depends on the ones before it.
ZERO_PIVOT = 1e-12

# In a Gram matrix of lower precision, the same holds for a pivot of this many of its roundings.
ROUNDINGS_IN_A_PIVOT = 50

# Rounding could have lifted a pivot over its threshold from this share of it.
NEAR_MISS = 0.5

# After a smaller pivot than this, rounding can hide a zero one unless the atoms are reordered.
SAFE_PIVOT = 1e-5

# Rounding moves a solution by up to this share of it, times its system's condition number. It is
# a hundred roundings, since a pivot only estimates that number.
ROUNDING = 2e-14

# A class's part of the fit that is this short has no meaningful direction.
ZERO_FIT = 1e-7

# A squared norm found by subtraction loses too many digits once only this share is left.
CANCELLATION = 1e-2

# The same for a squared residual, whose square root must still be good to 1e-12.
SMALL_SQUARED_RESIDUAL = 1e-6

# Scores this close to the best tie with it.
SCORE = 1e-9

# Events of the lasso path this close, as a share of the first λ, happen at once.
SAME_STEP = 1e-12

# A correlation or coefficient that moves towards its bound more slowly never reaches it.
SLOWEST_RATE = 1e-9

# An atom with a squared pivot this small lies in the span of the active ones, and cannot enter.
DEPENDENT_PIVOT = 1e-10

# The path ends at this share of the first λ, because it can cycle at 0.
LAST_LAMBDA = 1e-10

# A lasso coefficient this small is rounding error on an atom that never moved.
ZERO_COEF = 1e-13

# Matching pursuit takes correlations this close as equal, and one this small as zero.
CORRELATION = 1e-9

# Conjugate gradients stop once the residual is this share of the right-hand side.
ITERATIVE = 1e-12

# That leaves too large an error along a direction of less curvature, so the atoms are factored.
FLATTEST_TO_ITERATE = 1e-5

# No pivot is taken whose substitution could magnify an error by more than this.
MOST_GROWTH = 1e3

# An atom with less of its squared norm on coordinates of its own may still count as dependent.
OWN_SHARE = 1e-9

# Where only the class is wanted:
# a fit that is this long is far above ZERO_FIT, and gives a lead far above SCORE;
LEAST_FIT = 1e-6
# an iteration stops once the best class leads by this much, beyond what its error could undo;
CLEAR_LEAD = 1e-4
# that error is taken as this multiple of its estimate, where 18.4 is the most seen to be needed;
ERROR_FACTOR = 2048.0
# and on weighted atoms, the estimate is trusted only with this much ridge.
STEADY_RIDGE = 1e-3
