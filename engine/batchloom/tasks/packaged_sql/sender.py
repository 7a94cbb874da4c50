"""Fills in one query, sends it, and keeps the value that it sets."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from batchloom.db.bulk import six_digits
from batchloom.db.errors import DatabaseError
from batchloom.db.session import Row, Session
from batchloom.names import Names, counted
from batchloom.parameters import Scope
from batchloom.problems import BatchloomError
from batchloom.scripts.sql_columns import Tables
from batchloom.scripts.sql_macros import Macros, expand
from batchloom.scripts.sql_queries import Query
from batchloom.sqltext import Statement, as_text, literal
from batchloom.tasks.packaged_sql.script import Step
from batchloom.tasktype import RunContext


class Sender:
    def __init__(self, session: Session, scope: Scope, context: RunContext, values: Mapping[str, object]) -> None:
        self.values: Names[object] = Names()
        self.ignored_failures = 0
        self._session = session
        self._scope = scope
        self._context = context
        self._tables = Tables(lambda name: session.schema.table(name).columns, session.quote)
        for name, value in values.items():
            self._set(name, value)

    @property
    def macros(self) -> Macros:
        return Macros(self._scope, self.values, tables=self._tables)

    def send(self, step: Step, place: str = "", bounds: tuple[object, object] | None = None) -> int:
        """Gives the number of rows changed. `place` names the package."""
        rows, value, gave_result = 0, None, False
        for query in step.statements:
            try:
                statement = self._expanded(query, step, place, bounds)
                if not step.query.target:
                    rows += self._session.execute(statement)
                    continue
                columns, found = six_digits.fetch_whole(self._session, statement, 2)
                if columns:
                    value, gave_result = _only_value(step.query.target, columns, found), True
            except BatchloomError as error:
                raise _in_step(error, step, query, place) from error.__cause__
        if step.query.target:
            if not gave_result:
                failure = BatchloomError("no-value", f"It must give a result to set {step.query.target}.")
                raise _in_step(failure, step, step.query, place)
            self._context.log(f"{step.query.target} = {literal(value)}")
            self._set(step.query.target, value)
        return rows

    def send_settings(self, steps: Iterable[Step]) -> None:
        """What lasted only as long as the connection of the revision that ran these steps."""
        for step in steps:
            if settings := step.session_settings:
                try:
                    self.send(replace(step, query=replace(step.query, target=None), statements=tuple(settings)))
                except DatabaseError:
                    if not step.query.optional:
                        raise

    def ignore(self, step: Step, error: BatchloomError) -> None:
        self.ignored_failures += 1
        self._context.log(f"Going on, as the query is marked with ?: {error}")
        if step.query.target:
            self._set(step.query.target, None)

    def _expanded(self, query: Query, step: Step, place: str, bounds: tuple[object, object] | None) -> Statement:
        statement = expand(query, step.syntax, replace(self.macros, bounds=bounds))
        self._context.log_sql(f"-- {', '.join(filter(None, (step.title, f'line {query.line}', place)))}\n{statement}")
        return statement

    def _set(self, name: str, value: object) -> None:
        self._context.set_parameter(name, as_text(value))
        self.values = Names([*self.values.items(), (name, value)])


def _only_value(name: str, columns: list[str], rows: list[Row]) -> object:
    if len(columns) > 1 or len(rows) > 1:
        found = counted(len(columns), "column") if len(columns) > 1 else "more than one row"
        raise BatchloomError("many-values", f"{name} takes one value, and the query gives {found}.")
    return rows[0][0] if rows else None


def _in_step(error: BatchloomError, step: Step, query: Query, place: str) -> BatchloomError:
    title = step.title[0].upper() + step.title[1:]
    message = f"{title} failed{f' in {place}' if place else ''}: {error.problem.message}"
    error.problem = replace(error.problem, message=message)
    return error.on_line(query.line)
