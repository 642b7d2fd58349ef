"""Plans that Python makes and a kernel follows.

A record is a `NamedTuple` of `Whole` and `Real` fields, and of other records. Python fills it with
numbers, and the kernel gets the same tuple of `Value`s.
"""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hogdet.runtime.vectors.memory import Array

Whole = Annotated[Any, np.int64]
Real = Annotated[Any, np.float64]
Record = TypeVar("Record", bound=tuple[Any, ...])


def tabulate(records: Iterable[tuple[Any, ...]]) -> NDArray[np.float64]:
    """A row for each record."""

    def numbers(record: tuple[Any, ...]) -> list[float]:
        return [n for f in record for n in (numbers(f) if isinstance(f, tuple) else (f,))]

    return np.array([numbers(record) for record in records], np.float64, ndmin=2)


def read_record(kind: type[Record], row: Array) -> Record:
    def read(field: Any, places: Iterator[int]) -> Any:
        if field in (Whole, Real):
            return row[next(places)].astype(field.__metadata__[0])
        return field(*(read(each, places) for each in field.__annotations__.values()))

    record: Record = read(kind, count())
    return record
