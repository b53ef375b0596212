"""The Spark job, on a real local cluster. scripts/test-spark runs this."""

import json
import re
from pathlib import Path

from fleets import EXAMPLES, answers_of_duckdb, answers_of_frametap, nearly, record_fleet
from harness import ALONE, FRAMETAP, ROOT, start, write_program


def test_spark_converts_on_two_executors_and_gives_the_same_answers():
    record_fleet()
    Path("recordings/junk.ftap").write_text("junk")
    # An executor has its working folder to itself.
    write_program("converter", f'echo "$PWD" >>{Path.cwd()}/executors; sleep 5; exec {FRAMETAP} "$@"')
    tools = ROOT / "build/spark/bin"
    settings = [
        "ui.enabled=false",
        "sql.shuffle.partitions=2",
        "scheduler.minRegisteredResourcesRatio=1",
        "cores.max=2",
    ]
    submit = [tools / "spark-submit", "--master", "local-cluster[2,1,1024]"]
    submit += [word for setting in settings for word in ("--conf", f"spark.{setting}")]
    job = [EXAMPLES / "spark_job.py", "recordings", "fleet", "--frametap", Path("converter").absolute()]
    env = {"PYSPARK_PYTHON": str(tools / "python"), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    [home] = tools.parent.glob("lib/*/site-packages/pyspark")
    process = start([*ALONE, *submit, *job], env={**env, "SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13"})
    printed, errors = process.communicate(timeout=900)
    assert process.returncode == 0, printed[-3000:] + errors[-3000:]
    assert len(set(Path("executors").read_text().split())) == 2
    answers = [json.loads(line) for line in re.findall(r"^\[[{\]].*", printed, flags=re.M)]
    assert answers == nearly(answers_of_duckdb("fleet"))
    assert answers == nearly(answers_of_frametap(Path("recordings").absolute()))
