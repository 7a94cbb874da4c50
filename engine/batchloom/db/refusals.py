"""Asks a database that has refused a login no second time. A few wrong passwords in a row lock a bank's account."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from batchloom.db.errors import DatabaseError
from batchloom.project import DatabaseConfig

T = TypeVar("T")

_in_force: ContextVar[dict[DatabaseConfig, DatabaseError] | None] = ContextVar("refusals", default=None)


class Refusals:
    """For one Check or preview. A run never uses it, as its retries are meant."""

    def __init__(self) -> None:
        self._met: dict[DatabaseConfig, DatabaseError] = {}

    def heeding(self, work: Callable[[], T]) -> T:
        token = _in_force.set(self._met)
        try:
            return work()
        finally:
            _in_force.reset(token)


@contextmanager
def logging_in(config: DatabaseConfig) -> Iterator[None]:
    met = _in_force.get()
    if met and (earlier := met.get(config)):
        again = DatabaseError.of(earlier.problem)
        again.transient = earlier.transient
        raise again from earlier.__cause__
    try:
        yield
    except DatabaseError as error:
        if met is not None:
            met[config] = error
        raise
