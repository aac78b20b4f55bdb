"""Libraries that only an extra installs."""

from importlib.util import find_spec


def require(extra: str, purpose: str, *packages: str) -> None:
    """`purpose` starts the message, as in "reading Excel"."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise ImportError(
            f"{purpose} needs {' and '.join(missing)}; install roughcore's {extra} extra, "
            f'with pip install "roughcore[{extra}]" or, in a clone, pip install ".[{extra}]"'
        )
