"""Offline Check with lineage, at two sizes and after one edit. Times are CPU seconds.

python -m tests.benchmarks.lineage
"""

import tempfile
import time
from pathlib import Path

from batchloom.scripts.sql_tables import remembered
from tests.support.folders import ProjectFolder, task

WIDTH = 20


def script(number, column="amount"):
    source = f"t{number - WIDTH}" if number >= WIDTH else "source"
    return (
        f"delete from t{number} where day = #BatchId;\n"
        f"with s as (select account, sum({column}) as amount from {source} group by account)\n"
        f"insert into t{number} (account, amount) select account, amount * rate from s join rates using (account)"
    )


def checked(folder):
    """Gives the time, and how many statements were parsed."""
    start, parsed = time.process_time(), remembered.cache_info().misses
    assert folder.check() == []
    return time.process_time() - start, remembered.cache_info().misses - parsed


def main():
    times = {}
    for size in (WIDTH, 200, 2000):  # the first pays for the imports
        with tempfile.TemporaryDirectory() as root:
            folder = ProjectFolder(Path(root))
            folder.draw(
                *(task(f"T{n}", "PackagedSql", then=[f"T{n + WIDTH}"] * (n + WIDTH < size)) for n in range(size))
            )
            for number in range(size):
                folder.write(f"tasks/T{number}.sql", script(number))
            remembered.cache_clear()
            times[size], parsed = checked(folder)
            folder.write("tasks/T7.sql", script(7, "other"))
            again = checked(folder)[1]
        print(f"{size:>6,} tasks {times[size]:6.2f} s, {parsed:,} statements parsed; after one edit, {again}")
    print(f"2,000 over 200: {times[2000] / times[200]:.1f} (at most 12)")


if __name__ == "__main__":
    main()
