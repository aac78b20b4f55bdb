"""Checking a session, or starting one."""

import os
import re
import shutil
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from roughcore._common.wording import quoted

CONFIGURED = "auto"
"""In place of a master: the one that spark-submit or spark-defaults.conf names."""
JAVA_REMEDY = (
    "install Java 17 or later (apt install default-jre-headless, or conda install openjdk), "
    "or set JAVA_HOME to its folder"
)

_MASTER = re.compile(r"auto|yarn|local(\[.+\])?|local-cluster\[.+\]|\w+://.+")


def _is_spark(thing: object, kind: str) -> bool:
    return any(
        base.__name__ == kind and base.__module__.startswith("pyspark.sql")
        for base in type(thing).__mro__
    )


def is_spark_frame(table: object) -> bool:
    return _is_spark(table, "DataFrame")


def require(package: str) -> None:
    if find_spec(package) is None:
        raise ImportError(
            f"ranking on Spark needs {package}, which is not installed; "
            "install roughcore's spark extra: pip install pyspark pyarrow"
        )


def check_java() -> None:
    """Looks where Spark's own scripts do."""
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        absent = f"JAVA_HOME={home} has none" if home else "there is none on the PATH"
        raise OSError(f"Spark needs Java, and {absent}; {JAVA_REMEDY}")


def check_session(session: Any) -> Any:
    if not _is_spark(session, "SparkSession"):
        raise TypeError(
            "spark= takes a SparkSession, or a master such as 'local[*]' or 'spark://host:7077'; "
            f"got {type(session).__name__}"
        )
    if ".connect." in type(session).__module__:
        raise TypeError(
            "a Spark Connect session has neither broadcasts nor RDDs; "
            "start the session with .master(...) in place of .remote(...), or use spark-submit"
        )
    if session.sparkContext._jsc is None:
        raise ValueError("this Spark session was stopped; start a new one")
    return session


@contextmanager
def without_pandas_warning() -> Iterator[None]:
    """It is about converting to pandas, which the rankings do not ask of pyspark."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


@contextmanager
def spark_session(spark: Any) -> Iterator[Any]:
    """A session as it is. For a master, one that lasts as long as the block."""
    if not isinstance(spark, str):
        yield check_session(spark)
        return
    if not _MASTER.fullmatch(spark):
        raise ValueError(
            f"{quoted(spark)} is no Spark master; give one such as 'local[*]', "
            f"'spark://host:7077' or 'yarn', or '{CONFIGURED}' under spark-submit"
        )
    require("pyspark")
    if not _is_submitted():
        check_java()
    with without_pandas_warning():
        from pyspark import SparkContext
        from pyspark.sql import SparkSession

    running = SparkContext._active_spark_context
    if running is None:
        with ExitStack() as cleanup:
            if SparkContext._gateway is None and not _is_submitted():
                cleanup.callback(_end_java)
            handler = signal.getsignal(signal.SIGINT)
            if handler is not None and threading.current_thread() is threading.main_thread():
                cleanup.callback(signal.signal, signal.SIGINT, handler)  # Spark sets its own
            yield cleanup.enter_context(_start(spark))
    elif spark in (CONFIGURED, running.master):
        yield SparkSession.builder.getOrCreate()
    else:
        raise ValueError(
            f"a session on {running.master} is running, and a process can have only one; "
            "pass that session as spark=, or stop it"
        )


def _end_java() -> None:
    """It would outlive the session, and hand these settings on to the caller's next one."""
    from pyspark import SparkContext

    gateway, SparkContext._gateway, SparkContext._jvm = SparkContext._gateway, None, None
    if gateway is not None:
        gateway.shutdown()
        gateway.proc.communicate()  # it ends when its input does


def _is_submitted() -> bool:
    """Whether spark-submit started this process, and so has set everything up."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _start(master: str) -> Any:
    from pyspark.sql import SparkSession

    builder, environment = SparkSession.builder, {}
    if master != CONFIGURED:
        builder = builder.master(master)
    if not _is_submitted():
        # Errors arrive as exceptions, and progress has its own bar.
        settings = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
        if master.startswith("local"):
            settings["spark.ui.enabled"] = "false"
            environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        builder = builder.appName("roughcore").config(map=settings)
    lent = {name: value for name, value in environment.items() if name not in os.environ}
    os.environ.update(lent)
    try:
        with without_pandas_warning():
            return builder.getOrCreate()
    except Exception as error:
        if "JAVA_GATEWAY_EXITED" in str(error):
            raise OSError(
                f"Spark did not start, for the reason above; if Java is too old, {JAVA_REMEDY}"
            ) from error
        raise OSError(f"Spark did not start on {master}: {root_cause(error)}") from error
    finally:
        for name in lent:
            del os.environ[name]


_THROWN = re.compile(r"^(?:: |Caused by: )?([\w.$]+(?:Error|Exception)): (.+)", re.MULTILINE)


def root_cause(error: Exception) -> str:
    """The one line of Spark's pages of stack traces that says what happened."""
    found = _THROWN.findall(str(error))
    in_python = [f"{kind}: {text}" for kind, text in found if not kind.startswith(("org.", "java"))]
    in_java = [text for _, text in found]
    return str((in_python or in_java or [str(error).strip().partition("\n")[0]])[-1])[:1000]
