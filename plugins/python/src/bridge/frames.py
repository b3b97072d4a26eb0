"""This module turns the plugin's tables into DataFrames, and DataFrames back into tables.

pandas has many types of column. They are brought to the few that other operators expect.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from .channel import Refusal


class Column(NamedTuple):
    name: str
    # This is a Series, or one level of an index.
    values: Any


def read(stream: bytes) -> pd.DataFrame:
    """Reads an Arrow stream. The columns' units go into the frame's `attrs`."""
    table = pa.ipc.open_stream(stream).read_all()
    # The frame is copied, since Arrow's memory cannot be written to.
    frame = table.to_pandas(date_as_object=False, use_threads=False).copy()
    units = {}
    for field in table.schema:
        if field.metadata and b"unit" in field.metadata:
            units[field.name] = field.metadata[b"unit"].decode()
    frame.attrs["units"] = units
    return frame


def write(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def as_table(returned: Any, function: str) -> pa.Table:
    """Converts what the user's function has returned. `function` is its name, for messages."""
    if isinstance(returned, pd.Series):
        returned = returned.to_frame("value" if returned.name is None else returned.name)
    if not isinstance(returned, pd.DataFrame):
        kind = "nothing" if returned is None else f"a {type(returned).__name__}"
        raise Refusal(f"`{function}` returned {kind}, not a pandas DataFrame")
    columns = [Column(heading(label), returned.iloc[:, i]) for i, label in enumerate(returned.columns)]
    names = []
    arrays = []
    for column in index_columns(returned.index, columns, function) + columns:
        plain = without_pandas_types(column)
        names.append(plain.name)
        arrays.append(as_array(plain))
    return pa.Table.from_arrays(arrays, names)


def heading(label: Any) -> str:
    """Returns a column's label as text. One of several levels, as `agg` makes, becomes `load_mean`."""
    if isinstance(label, tuple):
        return "_".join(str(part) for part in label if part != "")
    return str(label)


def index_columns(index: pd.Index, columns: list[Column], function: str) -> list[Column]:
    """Returns the levels of an index that say something which the columns do not."""
    is_unnamed = all(name is None for name in index.names)
    only_numbers_rows = is_unnamed and (pd.api.types.is_integer_dtype(index) or index.empty)
    if only_numbers_rows:
        return []
    values_by_name = {column.name: column.values for column in columns}
    levels = []
    for level, label in enumerate(index.names):
        default_name = "index" if level == 0 else f"index{level}"
        name = default_name if label is None else str(label)
        values = index.get_level_values(level)
        if name not in values_by_name:
            levels.append(Column(name, values))
        elif not pd.Index(values_by_name[name]).equals(values):
            raise Refusal(f"`{function}` returned an index and another column that are both called `{name}`")
    return levels


def without_pandas_types(column: Column) -> Column:
    """Turns categories into their values, durations into seconds, and intervals and periods into text."""
    name, values = column
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if pd.api.types.is_timedelta64_dtype(values.dtype):
        name = f"{name} [s]"
        values = values / pd.Timedelta(seconds=1)
    if pd.api.types.infer_dtype(values) in ("interval", "period"):
        values = values.astype(object).map(str, na_action="ignore")
    return Column(name, values)


def as_array(column: Column) -> pa.Array:
    name, values = column
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise Refusal(f"the column `{name}` does not hold one kind of value: {error}") from None
    if pa.types.is_timestamp(array.type):
        # The zone is dropped, which leaves the time on the lab's clock, as the readers of files give it.
        local = pa.array(pd.DatetimeIndex(values).tz_localize(None))
        return local.cast(pa.timestamp("us"), safe=False)
    try:
        return array.cast(usual_type(array.type))
    except pa.ArrowInvalid:
        raise Refusal(f"the column `{name}` has a whole number past 2^63; return it as text") from None


def usual_type(data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_floating(data_type) or pa.types.is_decimal(data_type):
        return pa.float64()
    if pa.types.is_integer(data_type):
        return pa.int64()
    if pa.types.is_large_string(data_type):
        return pa.string()
    return data_type
