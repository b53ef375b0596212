"""Prints each table of a Parquet folder as JSON, once pyarrow and DuckDB have been found to read the same."""

import json
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet

tables = {}
for folder in Path(sys.argv[1]).glob("[a-z]*"):
    table = pyarrow.parquet.read_table(folder)
    rows = list(zip(*table.to_pydict().values()))
    assert sorted(duckdb.read_parquet(f"{folder}/*.parquet").fetchall(), key=str) == sorted(rows, key=str), folder
    tables[folder.name] = {"types": {field.name: str(field.type) for field in table.schema}, "rows": rows}
json.dump(tables, sys.stdout)
