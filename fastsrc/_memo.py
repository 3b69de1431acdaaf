"""Things that are worked out when first needed."""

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

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()
