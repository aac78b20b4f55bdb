"""Spark jobs that show progress, stop on Ctrl-C, and raise the error that a task raised."""

import base64
import pickle
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import roughcore
from roughcore._common.progress import Report
from roughcore.ranking.spark.session import root_cause

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 10
SHIPPING = (
    "install the driver's Python, roughcore and pyarrow on every worker and name that Python in "
    "PYSPARK_PYTHON, or send a packed environment with --archives; see docs/spark.md"
)

# Spark brings back only an error's text, which may quote cells. No cell can know this mark.
_MARK = f"roughcore-error-{secrets.token_hex(16)}:"

Result = TypeVar("Result")
Task = Callable[[Iterable[Any]], Iterator[Any]]


def task(function: Callable[..., Iterable[Any]], *broadcasts: Any) -> Task:
    """For mapPartitions: function(items, *broadcast values), on the cores that Spark gives it.

    What is returned travels as code and names nothing of roughcore, so that it can tell an
    executor that lacks roughcore from one whose task failed.
    """
    packed, version, mark, remedy = pickle.dumps(function), roughcore.__version__, _MARK, SHIPPING

    def guarded(items: Iterable[Any]) -> Iterator[Any]:
        import platform
        import sys
        import traceback

        from pyspark import TaskContext

        try:
            try:
                import roughcore as installed

                found = f"has roughcore {installed.__version__}"
            except ImportError as error:
                found = f"cannot import roughcore ({error})"
            if found != f"has roughcore {version}":
                raise ImportError(
                    f"the executor on {platform.node()}, with {sys.executable}, {found}, "
                    f"and the driver has {version}; {remedy}"
                )
            from threadpoolctl import threadpool_limits

            with threadpool_limits(max(TaskContext.get().cpus(), 1), "openmp"):
                yield from pickle.loads(packed)(items, *(shared.value for shared in broadcasts))
        except Exception as error:
            error.add_note(f"In a task on {platform.node()}:\n{traceback.format_exc(-4)}")
            try:
                pickle.loads(sent := pickle.dumps(error))
            except Exception:
                sent = pickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))
            raise RuntimeError(f"{error} [{mark}{base64.b64encode(sent).decode()}]") from None

    return guarded


def as_raised(error: Exception) -> Exception:
    """The error of a task, or else Spark's own in a line."""
    if not type(error).__module__.startswith(("py4j", "pyspark")):
        return error
    text = str(error)
    if sent := re.search(rf"{_MARK}([\w+/=]+)\]", text):
        original: Exception = pickle.loads(base64.b64decode(sent[1]))
        return original
    cause = root_cause(error)
    if re.search("PYTHON_VERSION_MISMATCH|No module named|Cannot run program|_NOT_INSTALLED", text):
        failure: Exception = ImportError(
            f"the executors' Python cannot be used ({cause}); {SHIPPING}"
        )
    else:
        failure = OSError(f"Spark failed: {cause}")
    failure.__cause__ = error
    return failure


class Cluster:
    """A session for the length of one call, which `cleanup` ends."""

    def __init__(self, session: Any, report: Report, cleanup: ExitStack) -> None:
        self.context, self._report, self._cleanup = session.sparkContext, report, cleanup

    @property
    def n_slots(self) -> int:
        """How many tasks can run at once."""
        cores_each = float(self.context.getConf().get("spark.task.cpus", "1"))
        return max(int(self.context.defaultParallelism / cores_each), 1)

    def broadcast(self, value: object) -> Any:
        shared = self.context.broadcast(value)
        self._cleanup.callback(release, shared.destroy)
        return shared

    def keep(self, rdd: Any) -> Any:
        """On the executors' disks, from which the system caches what fits."""
        from pyspark import StorageLevel

        self._cleanup.callback(release, rdd.unpersist)
        return rdd.persist(StorageLevel.DISK_ONLY)

    def run(
        self,
        action: Callable[[], Result],
        what: str,
        on_tasks: Callable[[int], object] | None = None,
    ) -> Result:
        """Call an action. `on_tasks` is told how many tasks are done; else `what` is reported.

        This thread only waits: Spark's handler of Ctrl-C calls Java, and must not interrupt a call.
        """
        from pyspark import InheritableThread

        group, outcome = f"roughcore-{secrets.token_hex(8)}", Future[Result]()
        watch = _Watch(self.context, group, outcome)

        def act() -> None:
            try:
                self.context.setJobGroup(group, f"roughcore: {what}", interruptOnCancel=True)
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(as_raised(error))

        try:
            InheritableThread(act, daemon=True).start()
            InheritableThread(watch.follow, daemon=True).start()
            while not wait([outcome], POLL_SECONDS).done:
                if watch.is_starved:
                    self._report("executors are free; waiting for one", 0, None)
                elif on_tasks is None:
                    self._report(f"tasks of {what}", watch.n_done, watch.n_tasks or None)
                else:
                    on_tasks(watch.n_done)
        except BaseException:
            watch.cancelled.set()
            wait([outcome], PATIENCE_SECONDS)
            raise
        return outcome.result()


class _Watch:
    """Counts the tasks of a group of jobs, and cancels the group when told to."""

    def __init__(self, context: Any, group: str, outcome: Future[Any]) -> None:
        self._context, self._group, self._outcome = context, group, outcome
        self.cancelled = threading.Event()
        self.n_done = self.n_tasks = 0
        self.is_starved = False

    def follow(self) -> None:
        from py4j.protocol import Py4JError

        last_busy = time.monotonic()
        while not wait([self._outcome], POLL_SECONDS).done:
            with suppress(Py4JError):  # if Spark is gone, the action says so
                if self.cancelled.is_set():  # again and again, as a job may be yet to start
                    self._context.cancelJobGroup(self._group)
                tracker = self._context.statusTracker()
                jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(self._group)))
                stages = [
                    s for job in jobs for at in job.stageIds if (s := tracker.getStageInfo(at))
                ]
                n_done = sum(stage.numCompletedTasks for stage in stages)
                if not stages or n_done != self.n_done or any(s.numActiveTasks for s in stages):
                    last_busy = time.monotonic()
                self.n_done, self.n_tasks = n_done, sum(stage.numTasks for stage in stages)
                self.is_starved = time.monotonic() > last_busy + PATIENCE_SECONDS


def release(remove: Callable[..., object]) -> None:
    """Waits, as Java prints a stack trace if a session stops in the middle of this.

    A session that has died holds nothing, and the error that says so must not be replaced.
    """
    with suppress(Exception):
        remove(blocking=True)
