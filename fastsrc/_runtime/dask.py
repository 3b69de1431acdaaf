"""Run chunks on a Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from fastsrc._checks import import_extra

_ATTEMPTS = 3


def check_client(client: Any) -> None:
    """Require a Dask client."""
    if not isinstance(client, import_extra("distributed", '"dask[distributed]"').Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {client!r:.60}")


def as_completed(
    client: Any, job: Callable[[slice], Any], chunks: Sequence[slice]
) -> Generator[tuple[int, Any], None, None]:
    """Yield each chunk's position and result. The job goes to each worker once.

    Dask reruns the chunks of a worker that dies. If the last copy of the job dies with it, the
    job is sent again, for the chunks that are left.
    """
    import distributed

    left = dict(enumerate(chunks))
    for _ in range(_ATTEMPTS):
        client.submit(int, pure=False).result()  # asks for a worker and waits, as scatter will not
        shared = client.scatter(job, broadcast=True, hash=False)
        futures = client.map(
            _call, [(c.start, c.stop) for c in left.values()], job=shared, pure=False
        )
        positions = dict(zip(futures, left, strict=True))
        try:
            for future, result in distributed.as_completed(
                futures, loop=client.loop, with_results=True
            ):
                if isinstance(result, CancelledError):
                    raise result
                del left[positions[future]]
                yield positions[future], result
            return
        except CancelledError:
            continue
        finally:
            client.cancel([*futures, shared])
    raise RuntimeError(
        f"the cluster lost the graph {_ATTEMPTS} times; give its workers more memory"
    )


def _call(bounds: tuple[int, int], job: Callable[[slice], Any]) -> Any:
    return job(slice(*bounds))
