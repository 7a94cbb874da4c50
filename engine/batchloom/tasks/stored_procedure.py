"""The Stored procedure task type."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from batchloom import status
from batchloom.checkpoint import Checkpoint
from batchloom.db.bulk import six_digits
from batchloom.db.database import Database
from batchloom.db.errors import DatabaseError
from batchloom.db.routines import RETURN_VALUE, Argument, Routine, Values
from batchloom.db.session import Row, Session
from batchloom.db.tables import parse_name
from batchloom.names import Names, did_you_mean, listed
from batchloom.parameters.scopes import BUILT_INS
from batchloom.problems import BatchloomError, Problem
from batchloom.project.passwords import mask
from batchloom.sqltext import as_text, literal
from batchloom.tasks.doubt import advice_on_doubt
from batchloom.tasktype import DatabaseSettings, Draft, Outcome, RunContext, Setting, TaskType
from batchloom.tasktype.kinds import Choice, FinalStatus, Flag, Maybe, Text
from batchloom.tasktype.settings import Verdict

_ARGUMENT = "Argument."
_OUTPUT = re.compile(r"(?:([^\W\d]\w*)\s*=\s*)?@?(\w+)")
_BUILT_INS = Names(BUILT_INS.items())
_LONGEST_SHOWN_VALUE = 60


class StoredProcedureSettings(DatabaseSettings):
    procedure = Setting(
        "Procedure",
        Text(),
        label="Procedure",
        help="A procedure or function, such as dbo.close_day. Give each argument as a parameter Argument.<name>.",
        group="Procedure",
    )
    outputs = Setting(
        "Outputs",
        Text(),
        label="Outputs",
        help="The output values that become parameters, as in: total, Code=ReturnValue. "
        "When empty all do, but Check cannot know their names.",
        default="",
        group="Procedure",
    )
    status_on_return_code = Setting(
        "StatusOnReturnCode",
        FinalStatus(),
        label="Status on return code",
        help="The status when a SQL Server procedure returns anything but 0.",
        default=status.ERROR,
        group="Procedure",
    )
    auto_commit = Setting(
        "AutoCommit",
        Flag(),
        label="Commits by itself",
        help="When false, the call runs in a transaction that a failure undoes, so it can be retried safely.",
        default="true",
        group="Database",
    )
    in_doubt = Setting(
        "InDoubt",
        Maybe(Choice(Verdict)),
        label="Call in doubt",
        help="For a repair: whether a call that failed or was cut off is Done, or is to Repeat.",
        group="Procedure",
        once=True,
    )


class StoredProcedure(TaskType[StoredProcedureSettings]):
    """Calls a stored procedure or function. Its output values become parameters of the tasks that follow."""

    label = "Stored procedure"
    category = "SQL"
    icon = "mdi6.function-variant"

    def summary(self, task: Draft[StoredProcedureSettings]) -> str:
        return f"{task.settings.procedure.strip()}({', '.join(_argument_keys(task.settings))})"

    def outputs(self, task: Draft[StoredProcedureSettings]) -> list[str]:
        return list(_wanted(task.settings))

    def check(self, task: Draft[StoredProcedureSettings]) -> Iterator[Problem]:
        settings = task.settings
        _wanted(settings)
        _argument_keys(settings)
        if re.search(r"^(exec|execute|call)\s|\)\s*;?$", settings.procedure.strip(), re.IGNORECASE):
            message = "Procedure takes only the name. Give each argument as a parameter Argument.<name>."
            yield Problem("bad-name", message, key="Procedure")
        try:
            parse_name(settings.procedure)
        except BatchloomError as error:
            yield error.located(key="Procedure").problem
        if not (database := Database(settings.database)).dialect.has_routines:
            message = f"The database '{database.name}' is of a kind that has no stored procedures."
            yield Problem("no-procedures", message, key="DbName")

    def check_connected(self, task: Draft[StoredProcedureSettings]) -> tuple[()]:
        settings = task.settings
        if not task.may_be_made_earlier(parse_name(settings.procedure)[-1].text):
            with Session(settings.database, settings.timeout, read_only=True) as session:
                _values(_find(session, settings), settings)
        return ()

    def run(self, task: Draft[StoredProcedureSettings], context: RunContext) -> Outcome:
        settings = task.settings
        if context.resumed and (message := context.resumed.state.get("message")):
            return Outcome(message, context.resumed.state["status"])
        if outcome := _settle_doubt(settings, context):
            return outcome
        with Session(settings.database, settings.timeout, context.stop, on_notice=context.log) as session:
            return _Call(session, settings, context).perform()


def _settle_doubt(settings: StoredProcedureSettings, context: RunContext) -> Outcome | None:
    """An outcome when the operator has said that the call is done."""
    work = context.resumed.in_doubt if context.resumed else ""
    if work and not settings.in_doubt:
        raise BatchloomError("in-doubt", advice_on_doubt(work))
    if settings.in_doubt is not Verdict.DONE:
        return None
    if not work:
        message = "InDoubt=Done settles a call that a resume finds in doubt, and there is none. Nothing was called."
        raise BatchloomError("bad-value", message, key="InDoubt")
    outcome = Outcome(f"Took {work} as done, as InDoubt says. Its output values are not known.")
    context.save(_finished(work, outcome))
    return outcome


def _finished(work: str, outcome: Outcome) -> Checkpoint:
    state = {"message": outcome.message, "status": outcome.status}
    return Checkpoint(state, committed=work, resume_at="the end, without another call")


class _Call:
    def __init__(self, session: Session, settings: StoredProcedureSettings, context: RunContext) -> None:
        self._session = session
        self._settings = settings
        self._context = context
        self._name = settings.procedure.strip()
        self._work = f"the call of {self._name}"
        self._routine = _find(session, settings)
        self._values = _values(self._routine, settings)
        self._complaint = ""

    def perform(self) -> Outcome:
        session, context, in_ours = self._session, self._context, not self._settings.auto_commit
        context.progress(0, f"Calling {self._name}")
        context.stop.raise_if_requested()
        context.save(Checkpoint(in_doubt=self._work))
        witness = None
        try:
            if in_ours:
                session.begin()
                witness = session.witness()
            outcome = self._outcome(self._send())
            if in_ours and outcome.status == status.ERROR:
                raise BatchloomError("return-code", outcome.message)
        except BaseException as error:
            is_undone = witness is not None and witness.is_alive(after_failure=True)
            if is_undone := session.rollback() and is_undone:
                context.save(Checkpoint())
            if isinstance(error, BatchloomError):
                said = f"{self._name} failed: " * isinstance(error, DatabaseError) + error.problem.message.rstrip(".")
                left = "Nothing was committed" if is_undone else "What it did before that may be committed"
                error.problem = replace(error.problem, message=f"{said}. {left}.")
            raise
        if session.in_transaction():
            if not in_ours:
                raise BatchloomError(
                    "open-transaction", f"{self._name} left a transaction open, which was rolled back."
                )
            session.commit()
        failed = outcome.status == status.ERROR
        context.save(Checkpoint(committed=self._work) if failed else _finished(self._work, outcome))
        return outcome

    def _send(self) -> Names[object]:
        """The output values, which are the last row of all."""
        last: Sequence[Row] = ()
        for statement in self._session.link.call(self._routine, self._values):
            self._context.log_sql(str(statement))
            with self._session.results(statement) as results:
                for result in results:
                    last, self._complaint = result.fetch(1), six_digits.complaint(self._session, result)
        names = self._routine.outputs
        if names and (not last or len(last[0]) != len(names)):
            raise BatchloomError("no-value", f"{self._name} ended without giving its output values.")
        return Names(zip(names, last[0], strict=True) if names else ())

    def _outcome(self, outputs: Names[object]) -> Outcome:
        wanted = _wanted(self._settings) or {name: name for name in outputs if name not in _BUILT_INS}
        for parameter, name in wanted.items():
            self._context.set_parameter(parameter, as_text(outputs[name]))
        shown = ", ".join(f"{parameter} = {_shown(outputs[name])}" for parameter, name in wanted.items())
        if not self._routine.is_function and self._routine.returns and (code := outputs[RETURN_VALUE]):
            ending = self._settings.status_on_return_code
            return Outcome(f"{self._name} returned the code {code}, which StatusOnReturnCode makes {ending}.", ending)
        said = f"Called {self._name}{f': {shown}' if shown else ''}."
        return Outcome(f"{said} {self._complaint}", status.WARNING) if wanted and self._complaint else Outcome(said)


def _shown(value: object) -> str:
    text = mask(literal(value))  # before the cut, which could leave half a password
    return text if len(text) <= _LONGEST_SHOWN_VALUE else f"{text[:_LONGEST_SHOWN_VALUE]}…"


def _argument_keys(settings: StoredProcedureSettings) -> Names[str]:
    """The key of each argument's parameter, by the argument's name."""
    keys = [key for key in settings.scope.own_names() if key.casefold().startswith(_ARGUMENT.casefold())]
    found = Names((key[len(_ARGUMENT) :].strip().removeprefix("@"), key) for key in keys)
    if twice := next((key for key in keys if key not in found.values()), None):
        raise BatchloomError("duplicate-parameter", f"{twice} is given twice, with and without its @.", key=twice)
    return found


def _wanted(settings: StoredProcedureSettings) -> dict[str, str]:
    """The name of each output value, by the parameter that takes it."""
    wanted = {}
    for entry in filter(None, map(str.strip, re.split("[,;]", settings.outputs))):
        if not (found := _OUTPUT.fullmatch(entry)):
            message = f"Outputs lists names, each alone or as Parameter=name, not '{entry}'."
            raise BatchloomError("bad-value", message, key="Outputs")
        if (parameter := found[1] or found[2]) in _BUILT_INS:
            message = (
                f"'{parameter}' is a built-in parameter. Give the value another name, as in My{parameter}={found[2]}."
            )
            raise BatchloomError("bad-name", message, key="Outputs")
        wanted[parameter] = found[2]
    return wanted


def _find(session: Session, settings: StoredProcedureSettings) -> Routine:
    """Of several with one name, the one that takes these arguments."""
    keys, name = _argument_keys(settings), settings.procedure.strip()
    try:
        routines = session.schema.routines(name)
    except BatchloomError as error:
        raise error.located(key="Procedure") from error.__cause__
    if routines is None:
        if sorted(keys) != sorted(positions := [str(number) for number in range(1, len(keys) + 1)]):
            message = "This database does not describe its procedures, so number the arguments: Argument.1, Argument.2."
            raise BatchloomError("unknown-argument", message, key=next(iter(keys.values())))
        routines = [Routine(session.schema.sql_name(name), tuple(map(Argument, positions)))]
    faults = [_fault(routine, settings) for routine in routines]
    fitting = [routine for routine, fault in zip(routines, faults, strict=True) if not fault]
    if len(fitting) > 1:
        message = f"{len(fitting)} routines named {name} take these arguments. Call the one you mean in a SQL task."
        raise BatchloomError("ambiguous-name", message, key="Procedure")
    if not fitting:
        raise next(filter(None, faults))
    return fitting[0]


def _fault(routine: Routine, settings: StoredProcedureSettings) -> BatchloomError | None:
    keys, procedure = _argument_keys(settings), settings.procedure.strip()
    arguments = Names((argument.name, argument) for argument in routine.arguments)
    for name, key in keys.items():
        if name not in arguments:
            hint = did_you_mean(name, arguments) or f" It has {listed(arguments) or 'none'}."
            return BatchloomError("unknown-argument", f"{procedure} has no argument '{name}'.{hint}", key=key)
    if missing := [name for name, argument in arguments.items() if argument.is_required and name not in keys]:
        message = f"{procedure} needs {listed(_ARGUMENT + name for name in missing)}."
        return BatchloomError("missing-parameter", message, key="Procedure")
    outputs = Names((name, name) for name in routine.outputs)
    if unknown := next((name for name in _wanted(settings).values() if name not in outputs), None):
        message = f"{procedure} has no output '{unknown}'. It has {listed(outputs) or 'none'}."
        return BatchloomError("unknown-argument", message, key="Outputs")
    return None


def _values(routine: Routine, settings: StoredProcedureSettings) -> Values:
    """An empty value is NULL, unless the argument is text."""
    keys, values = _argument_keys(settings), {}
    for argument in routine.arguments:
        if argument.is_input and argument.name in keys:
            text = settings.scope.value(key := keys[argument.name]).text
            if argument.length is not None and len(text) > argument.length:
                message = f"{key} has {len(text):,} characters, and the procedure would cut it to {argument.length:,}."
                raise BatchloomError("bad-value", message, key=key)
            values[argument.name] = text if argument.is_text or text.strip() else None
    return values
