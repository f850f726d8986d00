# SPDX-License-Identifier: GPL-2.0-only
"""Tables, for the terminal and for the pages under docs/."""

import sys
from pathlib import Path

BEGIN = "<!-- make bench-report writes from here -->\n"
END = "<!-- to here -->\n"


def markdown(headings: list[str], lines: list[list[str]],
             numeric: range) -> str:
    """It reads well in a terminal too. numeric are the columns of numbers."""
    widths = [max(map(len, column)) for column in zip(headings, *lines)]
    rule = ["-" * (width - 1) + (":" if i in numeric else "-")
            for i, width in enumerate(widths)]

    def padded(line: list[str]) -> str:
        return " | ".join(
            cell.rjust(widths[i]) if i in numeric else cell.ljust(widths[i])
            for i, cell in enumerate(line))

    return "".join(f"| {padded(line)} |\n"
                   for line in [headings, rule, *lines])


def rewrite(page: Path, text: str) -> None:
    before, _, rest = page.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        sys.exit(f"{page} needs these lines:\n{BEGIN}{END}")
    page.write_text(f"{before}{BEGIN}\n{text}\n{END}{after}")
