"""Two executor processes of one core each, on the loopback interface. The benchmark uses it too."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from roughcore.ranking.spark import session

MASTER = "local-cluster[2,1,1024]"
RELEVANT = {f"a{j}" for j in range(0, 512, 52)}


def skip_without_spark():
    try:
        session.require("pyspark")
        session.check_java()
    except (ImportError, OSError) as error:
        if os.environ.get("ROUGHCORE_REQUIRE_SPARK"):
            raise
        pytest.skip(str(error))


def close_status_pages(spark):
    """spark.ui.enabled does not cover the master's and the workers' pages, which have no switch."""

    def private(owner, name):
        field = owner.getClass().getDeclaredField(name)
        field.setAccessible(True)
        return field.get(owner)

    clusters = getattr(spark._jvm.org.apache.spark.deploy, "LocalSparkCluster$")
    cluster = getattr(clusters, "MODULE$").get().get()
    for role in ("Master", "Worker"):
        servers = private(cluster, f"{role.lower()}RpcEnvs")
        for server in map(servers.apply, range(servers.size())):
            for endpoint in private(private(server, "dispatcher"), "endpointRefs").keySet():
                if endpoint.getClass().getSimpleName() == role:
                    names = [field.getName() for field in endpoint.getClass().getDeclaredFields()]
                    private(endpoint, next(n for n in names if n.endswith("webUi"))).stop()


@contextmanager
def cluster(is_timed=True):
    skip_without_spark()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        if not is_timed:  # Java starts in half the time without its optimizing compiler
            patch.setenv("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
        with session.spark_session(MASTER) as spark:
            spark.sparkContext.parallelize([], 2).count()  # the workers are up by now
            close_status_pages(spark)
            yield spark


def write_demo(folder):
    """1,048,576 x 512, where the class is whether ten attributes add up to more than 15."""
    import pyarrow as pa
    from pyarrow import parquet

    for part in range(8):
        cells = np.random.default_rng(part).integers(0, 4, (512, 2**17), dtype=np.int8)
        columns = {f"a{j}": cells[j] for j in range(512)} | {"y": cells[::52].sum(axis=0) > 15}
        parquet.write_table(pa.table(columns), folder / f"{part}.parquet", write_statistics=False)


def submit(folder, *arguments):
    """`roughcore rank` under spark-submit: its JSON, and the driver's peak MB and seconds."""
    skip_without_spark()
    from pyspark.find_spark_home import _find_spark_home

    command = [Path(_find_spark_home(), "bin", "spark-submit"), "--master", MASTER]
    for setting in ("ui.enabled=false", "ui.showConsoleProgress=false", "log.level=OFF"):
        command += ["--conf", f"spark.{setting}"]
    result = subprocess.run(
        [*command, __file__, "rank", *map(str, arguments), "--spark", "auto", "--json"],
        cwd=folder,
        env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stdout + result.stderr[-3000:]
    return [json.loads(line) for line in result.stdout.splitlines() if line[:1] in ("{", "[")]


if __name__ == "__main__":
    import resource
    import time

    from roughcore.cli import app

    with session.spark_session("auto") as spark:
        spark.sparkContext.parallelize([], 2).count()
        close_status_pages(spark)
        began = time.perf_counter()
        status = app(standalone_mode=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(json.dumps([megabytes, time.perf_counter() - began]))
    sys.exit(status)
