"""Relates a text that was written from scratch to yesterday's, line by line."""

from difflib import get_close_matches

from pngen.edit.draft import Line


def compare_lines(prior: str, text: str, flags: tuple[str, ...] = ()) -> tuple[tuple[Line, ...], tuple[str, ...]]:
    """The lines of `text`, with `flags` on those that differ, and the lines of `prior` that it does not repeat."""
    before = [line.strip() for line in prior.split("\n") if line.strip()]
    lines = tuple(
        Line(line, "carried")
        if not line.strip() or line.strip() in before
        else Line(line, "updated" if get_close_matches(line.strip(), before, n=1) else "new", flags=flags)
        for line in text.split("\n")
    )
    kept = {line.text.strip() for line in lines}
    return lines, tuple(line for line in before if line not in kept)
