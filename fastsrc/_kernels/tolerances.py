"""Every numerical tolerance, for atoms and queries of unit norm."""

# Cosines this close are equal, and one this small is zero: well above rounding error.
COSINE = 1e-12

# A squared Cholesky pivot this small marks an atom that depends on the ones before it.
ZERO_PIVOT = 1e-12

# After a smaller pivot than this, rounding can hide a zero one unless the atoms are reordered.
SAFE_PIVOT = 1e-5

# A class's part of the fit that is this short has no meaningful direction.
ZERO_FIT = 1e-7

# A squared norm found by subtraction loses too many digits once only this share is left.
CANCELLATION = 1e-2

# The same for a squared residual, whose square root must still be good to 1e-12.
SMALL_SQUARED_RESIDUAL = 1e-6

# Scores this close to the best tie with it.
SCORE = 1e-9
