"""How kernels are compiled and cached. Only this folder touches Numba's internals."""
