"""Takes a source's rows into DuckDB. Each value is checked first, since a cast there would round it in silence."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from batchloom import files
from batchloom.dataflow.mapping import folded
from batchloom.dataflow.rules import Action, excerpt
from batchloom.dataflow.validation import Checked
from batchloom.db.bulk.destination import Target
from batchloom.names import counted, did_you_mean, listed
from batchloom.packages import levels
from batchloom.packages.block import REJECTED, ROWS
from batchloom.packages.column_types import UNTYPED, capacity_of, declared_types, type_of_values
from batchloom.packages.gathering import Gathering
from batchloom.packages.stage import LEVEL, REASON, Mode, Stage
from batchloom.problems import BatchloomError, Deferred
from batchloom.tasktype import Draft


def with_declared(stage: Stage, written: str | None, found: dict[str, str]) -> dict[str, str]:
    declared = {folded(name): (name, kind) for name, kind in declared_types(stage.duck, written).items()}
    for key, (name, _) in declared.items():
        if key not in map(folded, found):
            message = f"The source has no column '{name}'.{did_you_mean(name, found)}"
            raise BatchloomError("unknown-column", message, key="ColumnTypes")
    return {name: declared.get(folded(name), ("", kind))[1] for name, kind in found.items()}


def guessed(samples: Mapping[str, Sequence[object]], *, is_whole: bool) -> tuple[dict[str, str], set[str]]:
    """The types that the first values tell, and the columns that are taken for text since those are all NULL."""
    kinds = {name: type_of_values(values) for name, values in samples.items()}
    for name in (name for name, kind in kinds.items() if kind == "VARCHAR"):
        if len(examples := {type(one): excerpt(one) for one in samples[name] if one is not None}) > 1:
            shown = listed(f"'{example}'" for example in examples.values())
            message = f"{name} has values of several types, such as {shown}. Give its type in ColumnTypes."
            raise BatchloomError("bad-column", message, key="ColumnTypes")
    assumed = {name for name, kind in kinds.items() if kind == UNTYPED and not is_whole}
    return kinds | dict.fromkeys(assumed, "VARCHAR"), assumed


def refuse_other_than_text(name: str, values: Iterable[object]) -> None:
    """As text, 9 would be more than 10."""
    if odd := [value for value in values if not isinstance(value, str | None)]:
        message = f"The first values of {name} are empty, so it was taken for text, and then comes {excerpt(odd[0])}."
        raise BatchloomError("bad-column", f"{message} Give its type in ColumnTypes.", key="ColumnTypes")


def target_for(name: str, kind: str) -> Target:
    return Target(name, capacity_of(kind), kind.lower())


def refuse_repeated(names: Sequence[str]) -> None:
    keys = list(map(folded, names))
    if not all(names) or len(set(keys)) < len(keys):
        culprit = next((f"'{name}' is there twice" for name in names if keys.count(folded(name)) > 1), "One has none")
        raise BatchloomError("bad-column", f"Each column needs a name of its own. {culprit}.")


def require_file(block: Draft[Any], stage: Stage, path: Path) -> None:
    if not path.is_file():
        kind = Deferred if stage.mode is Mode.CHECK and block.may_be_made_earlier(path.name) else BatchloomError
        message = f"There is no file {files.shown(path, block.project.root)}.{files.did_you_mean_file(path)}"
        raise kind("missing-file", message, key="DataFile")


def take_in(
    stage: Stage, columns: dict[str, str], places: Sequence[int], source: Iterable[Checked], level: int | None
) -> None:
    """With a `level`, rows may be rejected. `source` is not read by Check."""
    duck, most = stage.duck, stage.around.most_rows
    gathering = Gathering(duck, columns)
    texts = {name: "VARCHAR" for name in columns if name not in (REASON, LEVEL, "_line", "_text")}
    rejects = stage.keep(
        duck.empty(texts | {"_line": "BIGINT", "_text": "VARCHAR", REASON: "VARCHAR", LEVEL: "INTEGER"})
    )
    kept_places = [place for name, place in zip(columns, places, strict=True) if name in texts]
    read = rejected = altered = 0
    first = ""
    for checked in source if stage.mode is not Mode.CHECK else ():
        stage.around.stop.raise_if_requested()
        if checked.faults:
            _raise_failure(checked)
            first = first or _fault_at(checked, next(iter(checked.faults)))
            duck.append(rejects, _rejected(stage, checked, kept_places, level or 0))
        gathering.add(checked.batch)
        read, rejected, altered = checked.rows.last, rejected + len(checked.faults), altered + len(checked.altered)
        stage.around.progress(f"{counted(read, 'row')} read")
        if (most and read >= most) or (rejected and (level or 0) >= levels.ABORT):
            stage.is_cut_short = True
            break
    stage.give(ROWS, stage.keep(gathering.rows()))
    if level is not None:
        stage.give(REJECTED, rejects)
        stage.note_all(
            [(levels.WARNING, altered, "a lenient format changed a value"), (level, rejected, f"first, {first}")]
        )


def _raise_failure(checked: Checked) -> None:
    for index, faults in checked.faults.items():
        if faults[0].action is Action.FAILED:
            raise BatchloomError(
                "bad-row", f"{_fault_at(checked, index)} ColumnTypes can give the column another type."
            )


def _fault_at(checked: Checked, index: int) -> str:
    return f"At {checked.rows.origin(index).line}: {checked.faults[index][0]}"


def _rejected(stage: Stage, checked: Checked, places: Sequence[int], level: int) -> pa.RecordBatch:
    indexes, origins = list(checked.faults), [checked.rows.origin(index) for index in checked.faults]
    for origin, faults in zip(origins, checked.faults.values(), strict=True):
        stage.record(origin.line, origin.text, faults)
    columns = [
        *(checked.rows.columns[place].take(indexes) for place in places),
        pa.array(origin.line for origin in origins),
        pa.array(origin.text for origin in origins),
        pa.array("; ".join(map(str, faults)) for faults in checked.faults.values()),
        pa.repeat(level, len(indexes)),
    ]
    return pa.record_batch(columns, [f"c{place}" for place in range(len(columns))])
