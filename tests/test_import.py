"""What importing the package does."""

from tests.helpers import run_python


def test_importing_is_silent_light_and_harmless():
    run = run_python(
        "-c",
        """
import gc, os, sys, warnings
import numpy as np
def settings(): return dict(os.environ), np.geterr(), gc.isenabled(), sys.getrecursionlimit()
before, filters = settings(), list(warnings.filters)
import fastsrc
assert "numba" not in sys.modules and warnings.filters == filters
fastsrc.loo(np.ones((3, 3)), [0, 0, 1]), fastsrc.io, fastsrc.plot, fastsrc.backend, fastsrc.compare
assert not {"sklearn", "matplotlib", "pandas", "networkx", "dask", "distributed"} & set(sys.modules)
assert settings() == before
""",
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
