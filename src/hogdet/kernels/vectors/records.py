"""Plans and settings that Python makes and a kernel follows.

A record is a `NamedTuple` of the fields below, and of other records. It travels as a row of
float64. Python fills it with numbers, and the kernel gets the same tuple of `Value`s.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, TypeVar, get_origin

import numpy as np
from numpy.typing import NDArray

from hogdet.kernels.vectors.memory import Array
from hogdet.kernels.vectors.trees import leaves

Whole = Annotated[Any, np.int64, 1]
Real = Annotated[Any, np.float64, 1]
Pair = Annotated[Any, np.float64, 2]
Triple = Annotated[Any, np.float64, 3]
Box = Annotated[Any, np.float64, 4]
Record = TypeVar("Record", bound=tuple[Any, ...])


def tabulate(kind: type[Record], records: list[Record]) -> NDArray[np.float64]:
    """A row for each record."""
    layout = _layout(kind)
    return np.array(records, layout).view(np.float64).reshape(-1, layout.itemsize // 8)


def record_of(kind: type[Record], source: object, **others: Any) -> NDArray[np.float64]:
    """One row, from the attributes that have the fields' names, or else from `others`."""
    values = (others[n] if n in others else getattr(source, n) for n in kind.__annotations__)
    return np.array(leaves(tuple(values)), np.float64)


def read_record(kind: type[Record], row: Array) -> Record:
    def read(field: Any, place: int) -> Any:
        if get_origin(field) is Annotated:
            dtype, lanes = field.__metadata__
            return row.load(place, lanes=lanes).astype(dtype)
        return field(*(read(each, place + start) for each, start in _parts(field)))

    return read(kind, 0)


def write_record(row: Array, record: tuple[Any, ...]) -> None:
    for value, (_, start) in zip(record, _parts(type(record)), strict=True):
        row[start] = value.astype(np.float64)


def record_length(kind: type[Record]) -> int:
    return _layout(kind).itemsize // 8


def _parts(kind: Any) -> Iterator[tuple[Any, int]]:
    """Each field's type, and where it starts."""
    for name, field in kind.__annotations__.items():
        yield field, _layout(kind).fields[name][1] // 8


@cache
def _layout(field: Any) -> Any:
    if get_origin(field) is Annotated:
        lanes = field.__metadata__[1]
        return np.dtype((np.float64, (lanes,) if lanes > 1 else ()))
    return np.dtype([(name, _layout(each)) for name, each in field.__annotations__.items()])
