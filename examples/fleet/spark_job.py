"""Converts captures to Parquet on Spark's executors, answers questions.sql, and prints the rows as JSON.

    spark-submit spark_job.py CAPTURES FOLDER [--frametap PROGRAM]

Every machine needs frametap, and sees both folders under the same paths, as on NFS. Captures that FOLDER has already
are passed over, so the job can run each night, and a task can be tried again.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from pyspark.sql import SparkSession

FILES_PER_TASK = 100
SKIPPED_SOME = 4


def convert(frametap: str, folder: Path, paths: Iterable[str]) -> None:
    if files := list(paths):
        command = [frametap, "export", "--type", "parquet", "--output", str(folder), *files]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        # A file that cannot be read has a row in `captures`, and is no reason to stop.
        if done.returncode not in (0, SKIPPED_SOME):
            raise RuntimeError(done.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frametap", default="frametap")
    options = parser.parse_args()
    folder = options.folder.absolute()
    paths = sorted(str(path.absolute()) for path in options.captures.rglob("*.ftap"))
    if not paths:
        parser.error(f"{options.captures} has no .ftap files")

    spark = SparkSession.builder.appName("frametap").getOrCreate()
    tasks = max(spark.sparkContext.defaultParallelism, len(paths) // FILES_PER_TASK)
    spark.sparkContext.parallelize(paths, tasks).foreachPartition(partial(convert, options.frametap, folder))

    questions = Path(__file__).with_name("questions.sql").read_text()
    for table in sorted(folder.glob("[a-z]*")):
        if table.name in questions:
            # Later releases of frametap may add columns.
            spark.read.option("mergeSchema", "true").parquet(f"file://{table}").createOrReplaceTempView(table.name)
    for question in questions.split(";\n")[:-1]:
        print(json.dumps([row.asDict() for row in spark.sql(question).collect()]))
    spark.stop()


if __name__ == "__main__":
    main()
