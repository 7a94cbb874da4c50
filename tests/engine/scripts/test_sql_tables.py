import weakref

from batchloom.db.sqlserver import SqlServer
from batchloom.scripts.sql_tables import tables_in


class Batch(str):
    """Unlike a plain string, it can be watched."""


def test_the_versions_of_a_long_batch_are_not_all_kept():
    batches = (Batch(f"delete from t{number} /* {'x' * 1_000_000} */") for number in range(30))
    watched = []
    for batch in batches:
        found = tables_in(batch, SqlServer.syntax)
        watched.append(weakref.ref(batch))
    assert tables_in(batch, SqlServer.syntax) is found
    assert watched[0]() is None
