"""Users' files as text, tables, times and numbers. Nothing here is clinical."""

from pngen.inputs.text import read_text, require_file

__all__ = ["read_text", "require_file"]
