"""Puts objects back as they were, so that text can be tried on the real matcher and then taken back."""

from array import array
from collections.abc import Iterable
from copy import copy
from typing import Any

_CONTAINERS = {list, bytearray, array, dict}


class Snapshot:
    """Covers the objects' attributes and the items of those that are containers, but nothing deeper."""

    def __init__(self, objects: Iterable[Any]) -> None:
        self._values = [
            (item, name, getattr(item, name))
            for item in objects
            for name in getattr(item, "__slots__", ()) or vars(item)
        ]
        self._contents = [(value, copy(value)) for _, _, value in self._values if type(value) in _CONTAINERS]

    def restore(self) -> None:
        for item, name, value in self._values:
            setattr(item, name, value)
        for container, contents in self._contents:
            if type(container) is dict:
                container.clear()
                container.update(contents)
            else:
                container[:] = contents
