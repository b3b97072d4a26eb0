"""Tables as DataFrames, and DataFrames as tables with the few types that other operators expect."""

from __future__ import annotations

from typing import Any

import pandas as pd
import pyarrow as pa

from .channel import Refusal


def read(stream: bytes) -> pd.DataFrame:
    table = pa.ipc.open_stream(stream).read_all()
    # A copy, since Arrow's own memory cannot be written to.
    frame = table.to_pandas(date_as_object=False, use_threads=False).copy()
    metadata = {field.name: field.metadata or {} for field in table.schema}
    frame.attrs["units"] = {name: own[b"unit"].decode() for name, own in metadata.items() if b"unit" in own}
    return frame


def write(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def as_table(returned: Any, function: str) -> pa.Table:
    if isinstance(returned, pd.Series):
        returned = returned.to_frame("value" if returned.name is None else returned.name)
    if not isinstance(returned, pd.DataFrame):
        kind = "nothing" if returned is None else f"a {type(returned).__name__}"
        raise Refusal(f"`{function}` returned {kind}, not a pandas DataFrame")
    index = returned.index
    columns = [(heading(name), returned.iloc[:, i]) for i, name in enumerate(returned.columns)]
    # An index of plain row numbers says nothing, and one that was also kept as a column nothing new.
    if any(name is not None for name in index.names) or not (
        pd.api.types.is_integer_dtype(index) or index.empty
    ):
        names = [
            f"index{level or ''}" if name is None else str(name) for level, name in enumerate(index.names)
        ]
        taken, levels = dict(columns), [(name, index.get_level_values(i)) for i, name in enumerate(names)]
        for name, values in levels:
            if name in taken and not pd.Index(taken[name]).equals(values):
                raise Refusal(
                    f"`{function}` returned an index and another column that are both called `{name}`"
                )
        columns[:0] = [level for level in levels if level[0] not in taken]
    typed = [column(name, values) for name, values in columns]
    return pa.Table.from_arrays([array for _, array in typed], [name for name, _ in typed])


def heading(name: Any) -> str:
    return "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)


def column(name: str, values: Any) -> tuple[str, pa.Array]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if pd.api.types.is_timedelta64_dtype(values.dtype):
        name, values = f"{name} [s]", values / pd.Timedelta(seconds=1)
    if pd.api.types.infer_dtype(values) in ("interval", "period"):
        values = values.astype(object).map(str, na_action="ignore")
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise Refusal(f"the column `{name}` does not hold one kind of value: {error}") from None
    kind = array.type
    if pa.types.is_timestamp(kind):
        # The time on the lab's clock, as the readers give it.
        local = pa.array(pd.DatetimeIndex(values).tz_localize(None))
        return name, local.cast(pa.timestamp("us"), safe=False)
    plain = [
        (pa.types.is_floating(kind) or pa.types.is_decimal(kind), pa.float64()),
        (pa.types.is_integer(kind), pa.int64()),
        (pa.types.is_large_string(kind), pa.string()),
    ]
    try:
        return name, array.cast(next((to for fits, to in plain if fits), kind))
    except pa.ArrowInvalid:
        raise Refusal(f"the column `{name}` has a whole number past 2^63; return it as text") from None
