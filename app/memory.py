"""One cache, bounded in bytes, for everything that can be worked out again from stored data."""

import sys
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Condition
from typing import Any, cast

from cachetools import LRUCache, cached
from pydantic import BaseModel

from app import admission
from app.settings import Limits


def size_in_bytes(value: Any) -> int:
    """Roughly: a long list is judged by its first item."""
    if value is None or isinstance(value, int | float | str):
        return sys.getsizeof(value)
    if isinstance(value, BaseModel) or is_dataclass(value):
        return size_in_bytes(vars(value))
    if hasattr(value, "nbytes"):
        is_of_objects = getattr(value, "dtype", None) == "O"
        return int(value.nbytes) * (9 if is_of_objects else 1) + 256
    if hasattr(value, "memory_usage"):
        return int(value.memory_usage().sum())
    if isinstance(value, dict):
        return sys.getsizeof(value) + size_in_bytes(list(value.values()))
    if isinstance(value, list | tuple):
        contents = len(value) * size_in_bytes(value[0]) if len(value) > 40 else sum(map(size_in_bytes, value))
        return sys.getsizeof(value) + contents
    return sys.getsizeof(value)


_cache: LRUCache[Any, Any] = LRUCache(Limits().cache_bytes, getsizeof=lambda value: size_in_bytes(value) + 1024)
_changed = Condition()


@cached(_cache, key=lambda key, _: key, condition=_changed)
def _remember(key: Hashable, compute: Callable[[], Any]) -> Any:
    with admission.without_waiting():
        return compute()


def remember[T](owner: str, what: Hashable, compute: Callable[[], T]) -> T:
    """The cached value, computed once even if several threads ask. `owner` is a stored object's id."""
    return cast(T, _remember((owner, what), compute))


def knows(owner: str, what: Hashable) -> bool:
    with _changed:
        return (owner, what) in _cache


def forget(owner: str) -> None:
    with _changed:
        for key in [key for key in _cache if key[0] == owner]:
            del _cache[key]
