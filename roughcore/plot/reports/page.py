"""What a report is made of, and writing it."""

import base64
import io
import os
import platform
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import roughcore
from roughcore._common.extras import require
from roughcore._common.wording import counted, listed, visible
from roughcore._common.writing import replacing
from roughcore.plot import canvas
from roughcore.table.decision_table import DecisionTable, check_table

Path: TypeAlias = str | os.PathLike[str]

N_OPEN_ROWS = 25
N_OPEN_NAMES = 40
MAX_ROWS = 1000


@dataclass(frozen=True)
class Origin:
    """The command that made a result. Files have their names only, never their folders."""

    command: str
    files: Sequence[str]
    checksums: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    numeric: Sequence[int]
    """The columns that are set to the right."""


class Section(NamedTuple):
    heading: str
    text: str
    picture: Callable[..., object] | None = None
    """Draws on `ax=`."""
    table: Table | None = None


@dataclass(frozen=True)
class Page:
    question: str
    answer: str
    explanation: Sequence[str]
    sections: Sequence[Section]
    settings: Mapping[str, Any]
    call: str
    """In Python."""
    names: Sequence[object] = ()
    warnings: Sequence[str] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def write(self, path: Path, origin: Origin | None) -> None:
        require_libraries()
        import jinja2

        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=visible,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        seed = self.settings.get("random_state", 0)
        text = environment.get_template("page.html").render(
            page=self,
            origin=origin,
            pictures=[part.picture and _as_data(part.picture) for part in self.sections],
            settings={name: _literal(value) for name, value in self.settings.items()},
            notes=[*self.notes, *(origin.notes if origin else ())],
            is_repeatable=isinstance(seed, int | np.integer),
            version=roughcore.__version__,
            libraries=f"Python {platform.python_version()} and NumPy {np.__version__}",
            n_open_rows=N_OPEN_ROWS,
            n_open_names=N_OPEN_NAMES,
        )
        with replacing(path) as stream:
            stream.write(text)


def require_libraries() -> None:
    require("plot", "a report", "matplotlib", "jinja2")


def _as_data(picture: Callable[..., object]) -> str:
    """An SVG image in a data address. Its text stays text, for the browser's fonts to draw."""
    from matplotlib import style
    from matplotlib.figure import Figure

    stream = io.BytesIO()
    own = {"svg.fonttype": "none", "svg.hashsalt": "roughcore", "font.size": 10.5}
    with style.context(["default", own]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(layout="constrained")
        picture(ax=figure.add_subplot(gid=canvas.ELASTIC))
        figure.savefig(stream, format="svg", dpi=200, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(stream.getvalue()).decode()


def _literal(value: object) -> str:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return "None"
    return repr(value.item() if isinstance(value, np.generic) else value)


def python_call(function: str, arguments: str, options: Mapping[str, Any]) -> str:
    parts = [arguments, *(f"{name}={_literal(value)}" for name, value in options.items())]
    return f"rc.{function}({', '.join(parts)})"


def table_facts(table: DecisionTable | None, attributes: list[Any]) -> dict[str, str]:
    if table is None:
        return {}
    check_table(table)
    if table.attributes != attributes:
        raise ValueError("this table has other attributes than the one that the result came from")
    sizes = np.bincount(table._labels)
    classes = [f"{label} ({size:,})" for label, size in zip(table.classes, sizes, strict=True)]
    kinds = [f"{table.kinds.count(kind):,} {kind}" for kind in sorted(set(table.kinds))]
    facts = {
        "Rows": f"{table.n_rows:,}",
        "Attributes": " and ".join(kinds),
        "Decision": str(table.decision),
        "Classes": listed(classes, 12, show=str),
    }
    if table.groups is not None:
        facts["Replicates"] = f"{counted(len(np.unique(table.groups)), 'group')}, kept together"
    return facts
