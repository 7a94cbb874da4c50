"""One connection to any database: statements with bound values, streamed results, transactions and tables."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from sqlalchemy import Connection, NullPool
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from batchloom.db.database import Database
from batchloom.db.errors import DatabaseError
from batchloom.db.link import Link, column_name
from batchloom.db.refusals import logging_in
from batchloom.db.schema import Schema
from batchloom.db.watchdog import Watch, Watchdog
from batchloom.problems import BatchloomError
from batchloom.project import DatabaseConfig
from batchloom.sqltext import Statement
from batchloom.stopping import Stopped, StopSignal

T = TypeVar("T")
Row = Sequence[Any]

_BATCH_ROWS = 2_000
_SAVEPOINT = "batchloom_attempt"
_WITNESS = "batchloom_witness"


class ResultSet:
    """Rows that are read as they are asked for. `columns` is empty for a statement that gives none."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        self.description: Sequence[Any] = cursor.description or ()
        """The driver's own."""
        self.columns: list[str] = [column_name(column) for column in self.description]

    def fetch(self, most: int) -> list[Row]:
        return list(self._cursor.fetchmany(most)) if self.description else []

    def batches(self, size: int = _BATCH_ROWS) -> Iterator[list[Row]]:
        while rows := self.fetch(size):
            yield rows

    def __iter__(self) -> Iterator[Row]:
        for rows in self.batches():
            yield from rows


@dataclass(frozen=True)
class Witness:
    """A savepoint, which lives exactly as long as its transaction."""

    link: Link
    undo: str
    release: str | None

    def is_alive(self, *, after_failure: bool) -> bool:
        """Ask once. After a failure it also undoes all that followed the savepoint."""
        with suppress(Exception):
            if statement := self.undo if after_failure else self.release:
                self.link.send(statement)
            return self.link.in_transaction()
        return False


class Session:
    """Connects on entry. Outside a transaction each statement commits by itself; closing rolls back what is open.

    A statement that outlasts `timeout` seconds, the reading of its rows included, is cancelled and raises
    DatabaseError; one that meets a request to stop raises Stopped. A `read_only` session refuses to write where the
    database can do that, and elsewhere rolls every statement back.
    """

    link: Link

    def __init__(
        self,
        config: DatabaseConfig,
        timeout: float = 0,
        stop: StopSignal | None = None,
        *,
        read_only: bool = False,
        on_notice: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._config = config
        self.database = Database(config)
        self.dialect = self.database.dialect
        self.schema = Schema(self._inspect)
        self._timeout = timeout
        self._stop = stop
        self._read_only = read_only
        self._on_notice = on_notice

    def __enter__(self) -> Self:
        if self._stop:
            self._stop.raise_if_requested()
        database = self.database
        if self._read_only and not self.dialect.exists(database.url):
            raise DatabaseError("missing-database", f"The database '{database.name}' has not been created yet.")
        engine = database.create_engine(poolclass=NullPool, **self.dialect.engine_options(database.url))
        with logging_in(self._config), ExitStack() as cleanup:
            try:
                connection = engine.connect()
                cleanup.callback(_close, connection)
                self.link = self.dialect.link(connection, self._on_notice)
                self.link.prepare(read_only=self._read_only)
            except Exception as error:
                cause = _driver_error(error)
                message = f"Cannot connect to the database '{database.name}': {self.dialect.describe_refusal(cause)}"
                raise self._failure("cannot-connect", message, cause) from cause
            self._watchdog = Watchdog(self._timeout, self._stop)
            cleanup.callback(self._watchdog.close)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def raw(self) -> Any:
        """The driver's connection. Use it inside `watching`."""
        return self.link.raw

    def quote(self, name: str) -> str:
        return self.link.quote(name)

    def execute(self, sql: str | Statement) -> int:
        """Reads every result, so that a late error is seen, and gives the number of rows changed."""
        if isinstance(sql, Statement) and not self._read_only and (action := self.link.driver_action(sql)):
            with self.watching():
                action()
            return 0
        with self._running(sql) as cursor:
            return self._drain(cursor)

    def fetch(self, sql: str | Statement, most: int | None = None) -> list[Row]:
        """The first rows of the first result set. The others are read and dropped."""
        with self.query(sql) as result:
            return list(result) if most is None else result.fetch(most)

    @contextmanager
    def query(self, sql: str | Statement, *, drain: bool = True) -> Iterator[ResultSet]:
        """The first result set. What the block leaves unread is read after it, or without `drain`, cancelled."""
        with self._running(sql, finish=drain) as cursor:
            while not cursor.description and (more := self.link.next_result(cursor)):
                pass
            result = ResultSet(cursor)
            yield result
            if drain and (result.description or more):
                self._drain(cursor)

    @contextmanager
    def results(self, sql: str | Statement) -> Iterator[Iterator[ResultSet]]:
        """Every result set in turn."""

        def each(cursor: Any) -> Iterator[ResultSet]:
            more = True
            while more:
                if cursor.description:
                    yield (result := ResultSet(cursor))
                    for _ in result.batches():
                        pass
                more = self.link.next_result(cursor)

        with self._running(sql) as cursor:
            yield (remaining := each(cursor))
            for _ in remaining:
                pass

    def begin(self) -> None:
        with self.watching() as watch:
            self._patiently(self.link.begin, watch)

    def commit(self) -> None:
        """A request to stop does not interrupt it. If it fails and the session `is_alive`, nothing was committed."""
        with self._guarded(partial(self.link.cancel, None), stoppable=False) as watch:
            self._patiently(self.link.commit, watch)

    def rollback(self) -> bool:
        """Never fails, as the server rolls back for a lost connection. False when it could not undo everything."""
        with suppress(Exception):
            self.link.rollback()
            return not self.link.kept_changes()
        return True

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.begin()
        try:
            yield
            self.commit()
        except BaseException:
            self.rollback()
            raise

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undoes a block that fails. Some errors end the whole transaction, so ask `in_transaction` afterwards."""
        mark, undo, release = self.link.savepoint(_SAVEPOINT)
        self.execute(mark)
        try:
            yield
        except BatchloomError:
            try:
                for statement in filter(None, (undo, release)):
                    self.link.send(statement)
            except Exception:
                self.rollback()
            raise
        if release and self.in_transaction():
            self.execute(release)

    def witness(self) -> "Witness":
        """Set inside a transaction, before a routine that may end it and begin another."""
        mark, undo, release = self.link.savepoint(_WITNESS)
        self.execute(mark)
        return Witness(self.link, undo, release)

    def in_transaction(self) -> bool:
        """Also one that a script has begun."""
        with self._guarded(partial(self.link.cancel, None), stoppable=False):
            return self.link.in_transaction()

    def is_alive(self) -> bool:
        return self.link.is_alive()

    @contextmanager
    def watching(self, cursor: Any = None) -> Iterator[Watch]:
        """Puts work on the raw connection under the timeout and the stop signal, and translates its errors.

        ODBC cancels through the cursor, so give the one in use.
        """
        if self._stop:
            self._stop.raise_if_requested()
        with self._guarded(partial(self.link.cancel, cursor), stoppable=True) as watch:
            yield watch
        if watch.cancelled:  # some statements answer a cancel by ending early without an error
            raise self._cancellation(stoppable=True)

    @contextmanager
    def _running(self, sql: str | Statement, *, finish: bool = True) -> Iterator[Any]:
        statement = Statement(sql) if isinstance(sql, str) else sql
        with ExitStack() as cleanup:
            with self.watching():
                if self._read_only:
                    cleanup.callback(self.rollback)
                    self.link.begin_reading()
                cursor = self.link.cursor()
            finished = False
            try:
                with self.watching(cursor) as watch:
                    self._patiently(partial(self.link.start, cursor, statement), watch)
                    yield cursor
                    if finish:
                        cursor.close()
                        self.link.finish(cursor)
                        finished = True
            finally:
                if not finished:
                    with suppress(Exception):
                        self.link.abandon(cursor)

    def _drain(self, cursor: Any) -> int:
        changed, more = 0, True
        while more:
            while cursor.description and cursor.fetchmany(_BATCH_ROWS):
                pass
            changed += self.link.rows_changed(cursor)
            more = self.link.next_result(cursor)
        return changed

    def _inspect(self, ask: Callable[[Link], T]) -> T:
        with self.watching() as watch:
            return self._patiently(partial(ask, self.link), watch)

    def _patiently(self, call: Callable[[], T], watch: Watch) -> T:
        while True:
            started = time.monotonic()
            try:
                return call()
            except Exception as error:
                gave_up = watch.cancelled or (self._stop and self._stop.requested)
                if not self.link.should_wait(_driver_error(error), time.monotonic() - started):
                    raise
                if gave_up:
                    raise self._cancellation(stoppable=True) from error

    @contextmanager
    def _guarded(self, cancel: Callable[[], object], *, stoppable: bool) -> Iterator[Watch]:
        dbapi: Any = self.link.connection.dialect.loaded_dbapi
        with self._watchdog.watching(cancel, stoppable=stoppable) as watch:
            try:
                yield watch
            except (dbapi.Error, dbapi.Warning, SQLAlchemyError) as error:
                cause = _driver_error(error)
                if watch.cancelled:
                    raise self._cancellation(stoppable=stoppable) from cause
                raise self._failure("database-error", self.link.describe(cause), cause) from cause

    def _cancellation(self, *, stoppable: bool) -> BaseException:
        if stoppable and self._stop and self._stop.requested:
            return Stopped()
        message = f"The statement was cancelled at the timeout of {self._timeout:g} s."
        return DatabaseError("database-timeout", message)

    def _failure(self, code: str, message: str, cause: BaseException) -> DatabaseError:
        error = DatabaseError(code, message)
        error.transient = self.dialect.is_transient(cause)
        return error


def _driver_error(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


def _close(connection: Connection) -> None:
    with suppress(Exception):
        connection.connection.dbapi_connection.rollback()  # type: ignore[union-attr]
    connection.invalidate()  # closes it without the pool's own rollback, which would log a lost connection
    connection.close()
