"""The parameters of Packaged SQL."""

from batchloom.tasktype import DatabaseSettings, Setting
from batchloom.tasktype.kinds import Choice, Flag, Maybe, Text
from batchloom.tasktype.settings import Verdict


class PackagedSqlSettings(DatabaseSettings):
    auto_commit = Setting(
        "AutoCommit",
        Flag(),
        label="Commit each query",
        help="Outside packages, commit each query by itself. Otherwise they share a transaction where they can.",
        default="false",
        group="Database",
    )
    check_key_type = Setting(
        "CheckKeyType",
        Flag(),
        label="Check key type",
        help="Check requires #COLUMN to be a number. Otherwise dates and text are keys too.",
        default="false",
        group="Packages",
    )
    partial_resume = Setting(
        "PartialResume",
        Flag(),
        label="Partial resume",
        help="A resume continues after the last committed package or query. Otherwise it starts over.",
        default="false",
        group="Packages",
    )
    last_executed = Setting(
        "LastExecuted",
        Maybe(Text()),
        label="Last executed",
        help="For a repair: the first key (#MIN) of the last package that is done. The task continues after it.",
        group="Packages",
        once=True,
        continues_at="the package after that of the key {}",
    )
    in_doubt = Setting(
        "InDoubt",
        Maybe(Choice(Verdict)),
        label="Work in doubt",
        help="For a repair: whether the work whose commit was never confirmed is Done, or is to Repeat.",
        group="Packages",
        once=True,
    )
