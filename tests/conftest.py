import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=int(os.environ.get("ROUGHCORE_EXAMPLES", "60")),
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples" / "data"


@pytest.fixture(scope="session")
def shared():
    """A folder of real tables and right answers, which is not part of the project."""
    folder = os.environ.get("ROUGHCORE_DATA")
    if not folder:
        pytest.skip("ROUGHCORE_DATA does not name a folder of tables and right answers")
    return Path(folder)


@pytest.fixture
def python(tmp_path):
    """Run Python in a new process, outside the checkout."""

    def run(*arguments, stdin=None, cwd=tmp_path, **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            cwd=cwd,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=3600 if "ASAN_OPTIONS" in os.environ else 300,
        )

    return run
