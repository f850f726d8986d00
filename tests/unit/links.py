#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Every link in the manual leads somewhere, and so does every mention of it."""

import re
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "tests/selftests"))
from lib.harness import main  # noqa: E402

SOURCES = ("Makefile", "Kbuild", ".ci", "bpf", "include", "kmod", "packaging",
           "tests", "user")


def files():
    for name in SOURCES:
        for path in TOP / name, *sorted((TOP / name).rglob("*")):
            if path.is_file():
                yield path


def prose(page):
    """Returns a page's text without its blocks of code."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """Returns the anchors that GitHub makes of a page's headings."""
    found = set()
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        base = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        anchor, repeats = base, 0
        while anchor in found:
            repeats += 1
            anchor = f"{base}-{repeats}"
        found.add(anchor)
    return found


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def check(links):
    """Takes each link as (the file that has it, its base, the link)."""
    assert links
    broken = [f"{source.relative_to(TOP)}: {link}"
              for source, base, link in links if not resolves(base, link)]
    assert not broken, "\n".join(["these lead nowhere:", *broken])


def test_the_manuals_links_resolve():
    pages = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
    check([(page, page, link) for page in pages
           for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose(page))])


def test_the_pages_that_the_source_names_exist():
    check([(path, TOP / "README.md", link) for path in files()
           for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?",
                                  path.read_text(errors="replace"))])


main(globals())
