"""Tables from files."""

from roughcore.table.files.reading import read_table

__all__ = ["read_table"]
