"""MCFS's graph of attributes that work together."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import counted
from roughcore._common.writing import replacing
from roughcore._kernels.mcfs import ONE
from roughcore.table.names import find_columns

if TYPE_CHECKING:
    import pandas as pd

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def merged(edges: list[Array]) -> Array:
    """Rows of (source << 32 | target, weight), with each edge once."""
    keys, weights = np.concatenate(edges).T
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return np.column_stack([keys[order[starts]], np.add.reduceat(weights[order], starts)])


@dataclass(frozen=True, repr=False, eq=False)
class Interdependencies:
    """An edge from a to b sums the scores of the nodes on b that had a among their 5 nearest
    ancestors, each times its share of that ancestor's rows (Draminski et al. 2016)."""

    _attributes: list[Name]
    _scores: Array
    _batches: list[Array]

    @cached_property
    def _edges(self) -> Array:
        """Millions on a wide table, so they are merged only if asked for."""
        self._batches[:] = [merged(self._batches)]
        return self._batches[0]

    def __len__(self) -> int:
        return len(self._edges)

    def _chosen(self, attributes: Attributes, top: int | None) -> tuple[Array, Array, Array]:
        keys, weights = self._edges.T
        sources, targets = keys >> 32, keys & 0xFFFFFFFF
        at = np.arange(len(keys))
        if attributes is not None:
            positions = {name: position for position, name in enumerate(self._attributes)}
            wanted = find_columns(attributes, positions, "attributes")
            at = np.flatnonzero(np.isin(sources, wanted) & np.isin(targets, wanted))
        if top is not None and 0 < check_count("top", top) < len(at):
            at = at[weights[at] >= np.partition(weights[at], -top)[-top]]
        at = at[np.argsort(-weights[at], kind="stable")][:top]
        return sources[at], targets[at], weights[at] / ONE

    def to_frame(self, attributes: Attributes = None, *, top: int | None = None) -> "pd.DataFrame":
        """The edges among these attributes, heaviest first: all, or the `top` ones."""
        import pandas as pd

        sources, targets, weights = self._chosen(attributes, top)
        names = np.fromiter(self._attributes, dtype=object)
        return pd.DataFrame({"source": names[sources], "target": names[targets], "weight": weights})

    def to_graphml(
        self, path: str | os.PathLike[str], attributes: Attributes = None, *, top: int | None = None
    ) -> None:
        """Write the same edges for Cytoscape, Gephi or NetworkX. Nodes have a label and a score."""
        from xml.sax.saxutils import escape

        sources, targets, weights = self._chosen(attributes, top)
        with replacing(path) as stream:
            stream.write(
                '<?xml version="1.0" encoding="UTF-8"?>\n'
                '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
                '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
                '<key id="score" for="node" attr.name="score" attr.type="double"/>\n'
                '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
                '<graph edgedefault="directed">\n'
            )
            for node in np.union1d(sources, targets):
                label = escape(
                    _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", str(self._attributes[node]))
                )
                stream.write(
                    f'<node id="n{node}"><data key="label">{label}</data>'
                    f'<data key="score">{self._scores[node]}</data></node>\n'
                )
            edges = zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True)
            stream.writelines(
                f'<edge source="n{source}" target="n{target}">'
                f'<data key="weight">{weight}</data></edge>\n'
                for source, target, weight in edges
            )
            stream.write("</graph>\n</graphml>\n")

    def __repr__(self) -> str:
        return f"Interdependencies: {counted(len(self), 'edge')}; see to_frame and to_graphml"
