"""Things that are worked out when first needed."""

import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Item = TypeVar("Item")


class Memo(dict[Hashable, Any]):
    """A cache that pickles as empty. Two threads may make the same item, but neither waits."""

    def recall(self, key: Hashable, make: Callable[[], Item]) -> Item:
        """The item under this key, made now if it is absent."""
        item = self.get(key)
        if item is None:
            item = self[key] = make()
        return item

    @property
    def lock(self) -> Any:
        """For callers that would rather wait. A forked child gets one of its own."""
        return self.setdefault(("lock", os.getpid()), threading.RLock())

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()
