"""MariaDB sends a FLOAT that has no declared scale with six digits, so 1234567 arrives as 1234570."""

from batchloom.db.session import ResultSet, Row, Session
from batchloom.names import listed
from batchloom.problems import BatchloomError
from batchloom.sqltext import Statement

_FLOAT, _NO_SCALE = 4, 31


def cut_places(session: Session, result: ResultSet) -> list[int]:
    described = result.description if session.dialect.name == "mariadb" else ()
    return [place for place, about in enumerate(described) if about[1] == _FLOAT and (about[5] or 0) >= _NO_SCALE]


def complaint(session: Session, result: ResultSet) -> str:
    """Empty if all its columns come whole."""
    names = listed(result.columns[place] for place in cut_places(session, result))
    return names and f"MariaDB sends only six digits of {names}. Select cast(column as double) instead."


def fetch_whole(session: Session, sql: Statement, most: int) -> tuple[list[str], list[Row]]:
    """The columns and the first rows. A cut value is refused once the statement has run to its end."""
    with session.query(sql) as result:
        rows, message = result.fetch(most), complaint(session, result)
    if message:
        raise BatchloomError("bad-value", message)
    return result.columns, rows
