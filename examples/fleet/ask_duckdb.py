"""Answers questions.sql from a folder that `frametap export --type parquet` wrote, and prints the rows as JSON.

python3 ask_duckdb.py FOLDER
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import duckdb


def main() -> None:
    database = duckdb.connect()
    for table in sorted(Path(sys.argv[1]).glob("[a-z]*")):
        # Later releases of frametap may add columns.
        database.read_parquet(f"{table}/*.parquet", union_by_name=True).create_view(table.name)
    database.execute("create macro percentile(x, fraction) as quantile_cont(x, fraction)")
    for question in Path(__file__).with_name("questions.sql").read_text().split(";\n")[:-1]:
        rows = database.sql(question)
        print(json.dumps([dict(zip(rows.columns, row)) for row in rows.fetchall()]))


if __name__ == "__main__":
    main()
