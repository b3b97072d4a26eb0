"""Loads and applies the stored models with a few random changes inside.

Each changed file gets a hash that is right again, so that the change reaches the model's own checks.
"""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from blake3 import blake3
from mutation import NUMBERS, POZZOLAN, ROOT, SIGNS, faults, loop, mutate

STORED = ROOT / "tests/data/models-1"
MODELS = [path for path in STORED.rglob("*.model.parquet") if path.parent.name != "python"]


def changed_table(stream: bytes) -> bytes:
    table = pa.ipc.open_stream(stream).read_all()
    column = random.randrange(max(table.num_columns, 1))
    draw = random.random()
    if draw < 0.3 or not table.num_rows or not table.num_columns:
        table = table.slice(random.choice([1, table.num_rows // 2, table.num_rows]))
    elif draw < 0.4:
        table = table.remove_column(column)
    elif isinstance((cells := table.column(column).to_pylist())[0], int | float):
        cells[random.randrange(len(cells))] = random.choice([*NUMBERS, None, float("nan")])
        values = pa.array([cell if cell is None else float(cell) for cell in cells], pa.float64())
        table = table.set_column(
            column, table.field(column), values.cast(table.field(column).type, safe=False)
        )
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def write_changed(model: Path, file: Path) -> None:
    table = pq.read_table(model)
    pieces = table.column(0).to_pylist()
    if len(pieces) > 1 and random.random() < 0.3:
        piece = random.randrange(1, len(pieces))
        pieces[piece] = changed_table(pieces[piece])
    else:
        value = json.loads(pieces[0])
        for _ in range(random.randint(1, 2)):
            mutate(value["model"])
        pieces[0] = json.dumps(value).encode()
    hashes = json.dumps([blake3(piece).hexdigest() for piece in pieces], separators=(",", ":"))
    metadata = {"pozzolan:format": "1", "pozzolan:pieces": f'"{blake3(hashes.encode()).hexdigest()}"'}
    pq.write_table(pa.table([pieces], table.schema.with_metadata(metadata)), file)


def attempt(folder: Path) -> tuple[int, dict[Path, str]]:
    nodes: dict[str, Any] = {}
    for rows in STORED.rglob("rows.*"):
        nodes[rows.parent.name] = {"uses": "table.read", "with": {"path": str(rows)}}
    for i, model in enumerate(MODELS * 2):
        name = f"{model.name.split('.')[0]}_{i}"
        write_changed(model, folder / f"{name}.parquet")
        nodes[name] = {"uses": "model.load", "with": {"path": f"{name}.parquet"}, "timeout": 10}
        inputs = {"model": name, "data": model.parent.name}
        nodes[f"{name}-use"] = {"uses": "model.predict", "in": inputs, "timeout": 10}
    pipeline = folder / "pipeline.yaml"
    pipeline.write_text(json.dumps({"pozzolan": 1, "nodes": nodes}, indent=1))
    # One model that the check refuses would keep all others from running.
    check = subprocess.run([POZZOLAN, "check", str(pipeline)], capture_output=True, text=True).stderr
    for name, reason in re.findall(r"cannot load (\w+)\.parquet: (.*)", check):
        if not any(sign in reason for sign in SIGNS):
            del nodes[name], nodes[f"{name}-use"]
    pipeline.write_text(json.dumps({"pozzolan": 1, "nodes": nodes}, indent=1))
    for leftover in ("results", ".pozzolan"):
        shutil.rmtree(folder / leftover, ignore_errors=True)
    faults_by_file = {}
    for node, fault in faults(folder, "run").items():
        file = f"{node.split('-')[0]}.parquet" if node else "pipeline.yaml"
        faults_by_file[folder / file] = fault
    return 2 * len(MODELS), faults_by_file


loop(attempt)
