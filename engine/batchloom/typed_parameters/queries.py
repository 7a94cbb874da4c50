"""The query of a typed parameter. A cycle sends it once, and keeps what it gave."""

from typing import TYPE_CHECKING

from batchloom.db.bulk import six_digits
from batchloom.db.database import Database
from batchloom.db.session import Session
from batchloom.keyranges import storing
from batchloom.parameters import Scope
from batchloom.problems import BatchloomError, Deferred
from batchloom.project import DatabaseConfig, Project
from batchloom.project.passwords import mask
from batchloom.scripts.sql_macros import Macros, expand
from batchloom.scripts.sql_queries import statements_in
from batchloom.sqltext import Statement, as_text
from batchloom.trace import cycle_values
from batchloom.trace.database import Trace

if TYPE_CHECKING:
    from batchloom.typed_parameters.evaluator import Asker, Night

_TIMEOUT_SECONDS = 3600


def statements_of(name: str, text: str, database: DatabaseConfig, scope: Scope) -> list[Statement]:
    syntax = Database(database).dialect.syntax
    try:
        if statements := [expand(query, syntax, Macros(scope)) for query in statements_in(text, syntax)]:
            return statements
    except BatchloomError as error:
        code = error.problem.code if isinstance(error, Deferred) else "bad-typed-parameter"
        raise type(error)(code, f"In the query of '{name}': {error.problem.message}") from None
    raise BatchloomError("bad-typed-parameter", f"'{name}' needs a query.")


def value_for_cycle(
    name: str, statements: list[Statement], database: DatabaseConfig, project: Project, night: "Night", asker: "Asker"
) -> object:
    """A query that a repair has edited is another question, and is sent anew."""

    def ask() -> str:
        return storing.dump(_single_value(name, statements, database, asker))

    question = "\n".join([name.casefold(), database.name.casefold(), *map(str, statements)])
    with Trace(project.trace) as trace:
        return storing.load(cycle_values.once(trace, night.cycle, question, ask, asker.task, asker.stop))


def _single_value(name: str, statements: list[Statement], database: DatabaseConfig, asker: "Asker") -> object:
    try:
        with Session(database, _TIMEOUT_SECONDS, asker.stop) as session:
            for statement in statements[:-1]:
                session.execute(statement)
            _, rows = six_digits.fetch_whole(session, statements[-1], 2)
    except BatchloomError as error:
        raise BatchloomError(error.problem.code, f"The query of '{name}' failed: {error.problem.message}") from error
    if len(rows) != 1 or len(rows[0]) != 1 or rows[0][0] is None:
        gave = "no row" if not rows else "several rows" if rows[1:] else "several columns" if rows[0][1:] else "NULL"
        raise BatchloomError("bad-value", f"The query of '{name}' must give one value, and gave {gave}.")
    if mask(text := as_text(rows[0][0])) != text:
        raise BatchloomError("bad-value", f"The value of '{name}' holds a password, and the trace would keep it.")
    return rows[0][0]
