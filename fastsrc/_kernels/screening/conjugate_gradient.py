"""Preconditioned conjugate gradients on a hub system, which can pause and go on."""

import math
from typing import NamedTuple

from fastsrc._constants import Integers, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.screening.hub_system import (
    System,
    excess_product,
    multiply_rest,
    precondition,
)
from fastsrc._kernels.support.buffers import as_int, dot, fill, zeros
from fastsrc._kernels.support.simd import LANES, load, splat, store, total

CONVERGED, PAUSED, FAILED = range(3)


class Stopping(NamedTuple):
    """When an iteration has converged, and when it has failed."""

    residual: float
    steps: int
    curvature: float
    cancelled: Integers


class Search(NamedTuple):
    """The iteration's vectors, in the system's order."""

    solution: Vector
    residual: Vector
    z: Vector  # M⁻¹ residual
    direction: Vector
    image: Vector  # G direction


class Progress(NamedTuple):
    """The iteration's numbers."""

    steps: int
    residual: float  # its norm
    product: float  # of the residual and z
    previous: float  # the same, a step before
    flattest: float  # the least curvature met, which is near G's; 0 if the iteration broke down


@allocating_kernel
def new_search(size: int) -> Search:
    """Zeros."""
    return Search(zeros(size), zeros(size), zeros(size), zeros(size), zeros(size))


@kernel
def start(system: System, search: Search) -> Progress:
    """Begin at the present solution, whose residual has been filled in."""
    fill(search.direction, 0.0)
    fill(search.image, 0.0)
    squared = dot(search.residual, search.residual, as_int(0), system.size)
    product = precondition(system, search.residual, search.z)
    return Progress(as_int(0), math.sqrt(squared), product, 1.0, 1.0)


@kernel
def error_estimate(progress: Progress) -> float:
    """A measure of the solution's error. A slow iteration hides more behind its residual."""
    return math.sqrt(max(progress.product, 0.0) * max(progress.steps, 1))


@kernel
def iterate(
    system: System, search: Search, progress: Progress, limits: Stopping, pause_at: float
) -> tuple[Progress, int]:
    """Step on until one of the limits, or an error estimate below ``pause_at``; and say which."""
    while progress.residual > limits.residual:
        if progress.steps >= limits.steps or limits.cancelled[0]:
            return progress, FAILED
        progress = _step(system, search, progress)
        if not progress.flattest > limits.curvature:
            return progress, FAILED
        if progress.residual > limits.residual and 0.0 < error_estimate(progress) < pause_at:
            return progress, PAUSED
    return progress, CONVERGED


@kernel
def _step(system: System, search: Search, progress: Progress) -> Progress:
    solution, residual, z, direction, image = search
    size, keep = system.size, splat(progress.product / progress.previous)
    multiply_rest(system, z)
    curvatures = lengths = squares = splat(0.0)
    for a in range(0, size, LANES):
        along = load(z, a) + keep * load(direction, a)
        bend = load(residual, a) + excess_product(system, z, a) + keep * load(image, a)
        store(direction, a, along)
        store(image, a, bend)
        curvatures, lengths = curvatures + along * bend, lengths + along * along
    curvature = total(curvatures)
    if not curvature > 0.0:
        return Progress(progress.steps, progress.residual, progress.product, progress.previous, 0.0)

    stride = splat(progress.product / curvature)
    for a in range(0, size, LANES):
        left = load(residual, a) - stride * load(image, a)
        store(solution, a, load(solution, a) + stride * load(direction, a))
        store(residual, a, left)
        squares += left * left
    product = precondition(system, residual, z)
    flattest = min(progress.flattest, curvature / total(lengths))
    return Progress(
        progress.steps + 1, math.sqrt(total(squares)), product, progress.product, flattest
    )
