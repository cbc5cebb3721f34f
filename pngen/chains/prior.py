"""The baseline: yesterday's A&P, unchanged."""

from pngen.chains.case import Case
from pngen.edit import Draft, compare_lines

COPIED = "COPY: this is yesterday's A&P. Nothing in it reflects the chart rows since."


def copy_prior(case: Case) -> Draft:
    text = case.note.text
    lines, _ = compare_lines(text, text)
    return Draft(text, "prior", None, case.period, lines, notices=(COPIED,))
