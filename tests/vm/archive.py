# SPDX-License-Identifier: GPL-2.0-only
"""Debian's archive, read without apt or dpkg.

HTTPS vouches for an index, and the index for each package by its SHA-256.
"""

import hashlib
import http.client
import io
import lzma
import os
import re
import ssl
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, cmp_to_key
from itertools import zip_longest
from pathlib import Path
from typing import IO, Iterable, Iterator

MIRROR = "https://deb.debian.org"
ATTEMPTS = 4
# tar's options for the kinds of data that Debian's packages have
COMPRESSIONS: dict[bytes, list[str]] = {
    b"data.tar": [], b"data.tar.gz": ["--gzip"],
    b"data.tar.xz": ["--use-compress-program=xz -T0"]}

Package = dict[str, str]


class FetchError(Exception):
    pass


def mirror() -> str:
    url = os.environ.get("ETOP_MIRROR") or MIRROR
    if not url.startswith(("https://", "file:///")):
        raise FetchError(f"ETOP_MIRROR={url} cannot be trusted: it must start "
                         "with https:// or file:///")
    return url.rstrip("/")


def opener() -> urllib.request.OpenerDirector:
    """It has no handler for plain HTTP, so no redirection can lead there."""
    director = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler(),
                    urllib.request.HTTPSHandler(
                        context=ssl.create_default_context()),
                    urllib.request.FileHandler(),
                    urllib.request.UnknownHandler(),
                    urllib.request.HTTPRedirectHandler(),
                    urllib.request.HTTPDefaultErrorHandler(),
                    urllib.request.HTTPErrorProcessor()):
        director.add_handler(handler)
    return director


def may_pass(error: Exception) -> bool:
    if isinstance(error, urllib.error.HTTPError):
        return error.code >= 500
    return isinstance(getattr(error, "reason", error), (
        ConnectionError, TimeoutError, http.client.HTTPException))


def download(url: str, file: IO[bytes]) -> str:
    """Returns the SHA-256 of what it wrote."""
    for attempt in range(1, ATTEMPTS + 1):
        digest = hashlib.sha256()
        file.seek(0)
        file.truncate()
        try:
            with opener().open(url, timeout=60) as response:
                while block := response.read(1 << 20):
                    digest.update(block)
                    file.write(block)
                if getattr(response, "length", 0):
                    raise ConnectionError("the download was cut short")
            break
        except (OSError, http.client.HTTPException) as error:
            if attempt == ATTEMPTS or not may_pass(error):
                raise FetchError(
                    f"cannot download {url}: {getattr(error, 'reason', error)}"
                    ". Try again, or set ETOP_MIRROR to a site that has "
                    "debian/ and debian-security/") from error
            time.sleep(attempt)
    return digest.hexdigest()


def compare_versions(first: str, second: str) -> int:
    """Orders versions as section 5.6.12 of Debian's policy does."""
    def weight(letter: str) -> int:
        if letter == "~":
            return -1
        return ord(letter) + (0 if letter.isalpha() else 256)

    def runs(text: str) -> list[tuple[list[int], int]]:
        return [([*map(weight, letters), 0], int(digits or 0))
                for letters, digits in re.findall(r"(\D*)(\d*)", text)]

    def parts(version: str) -> tuple[str, str, str]:
        epoch, _, rest = version.partition(":") if ":" in version else (
            "", "", version)
        upstream, _, revision = rest.rpartition("-") if "-" in rest else (
            rest, "", "")
        return epoch, upstream, revision

    for ours, theirs in zip(parts(first), parts(second)):
        for a, b in zip_longest(runs(ours), runs(theirs), fillvalue=([0], 0)):
            if a != b:
                return -1 if a < b else 1
    return 0


def relations(package: Package, *fields: str) -> list[list[str]]:
    """The names in these fields, as a list of choices. Versions are dropped,
    since the newest packages of a release fit each other."""
    return [[re.split(r"[ :(]", name.strip())[0] for name in choice.split("|")]
            for field in fields if field in package
            for choice in package[field].split(",")]


def find_data(deb: IO[bytes], name: str) -> list[str]:
    """Leaves only the package's files to be read, and returns tar's options."""
    deb.seek(len("!<arch>\n"))
    while header := deb.read(60):
        member, size = header[:16].rstrip(b" /"), int(header[48:58])
        start = deb.tell()
        if member in COMPRESSIONS:
            deb.truncate(start + size)
            os.lseek(deb.fileno(), start, os.SEEK_SET)
            return COMPRESSIONS[member]
        deb.seek(start + size + size % 2)
    raise FetchError(f"{name} is compressed in a way that is not known here")


class Archive:
    """The newest packages of one architecture in some suites."""

    def __init__(self, suites: list[str], architecture: str, scratch: Path):
        self.title = f"{' or '.join(suites)} for {architecture}"
        self.scratch = scratch
        self.entries: dict[str, list[tuple[str, str]]] = {}
        for suite in suites:
            site = mirror() + ("/debian-security" if suite.endswith("-security")
                               else "/debian")
            self.read_index(site, f"{site}/dists/{suite}/main/"
                            f"binary-{architecture}/Packages.xz")

    def read_index(self, site: str, url: str) -> None:
        packed = io.BytesIO()
        download(url, packed)
        try:
            text = lzma.decompress(packed.getvalue()).decode()
        except lzma.LZMAError as error:
            raise FetchError(f"{url} is no index of packages: try again, or "
                             "set ETOP_MIRROR to another site") from error
        # Parsing every entry would take seconds, and few are ever read.
        for entry in text.strip().split("\n\n"):
            name = entry[len("Package: "):entry.find("\n")]
            self.entries.setdefault(name, []).append((site, entry))

    def package(self, name: str) -> Package:
        if name not in self.entries:
            raise FetchError(f"{mirror()} has no package {name} in "
                             f"{self.title}: set ETOP_MIRROR to another site")
        order = cmp_to_key(compare_versions)
        return max((dict(re.findall(r"^(\S+): (.*)", entry, re.M), Site=site)
                    for site, entry in self.entries[name]),
                   key=lambda package: order(package["Version"]))

    @cached_property
    def providers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, entries in self.entries.items():
            if any("\nProvides: " in entry for _, entry in entries):
                for virtual, in relations(self.package(name), "Provides"):
                    found.setdefault(virtual, []).append(name)
        return found

    def dependency(self, name: str, prefix: str) -> str:
        """What a package depends on, by the start of its name."""
        for first, *_ in relations(self.package(name), "Depends"):
            if first.startswith(prefix):
                return first
        raise FetchError(f"{name} no longer depends on {prefix}*, so "
                         "tests/vm/fetch has to be adapted")

    def with_dependencies(self, *names: str) -> list[str]:
        chosen = list(names)
        for name in chosen:
            for choice in relations(self.package(name), "Pre-Depends",
                                    "Depends"):
                fitting = [one for one in choice if one in self.entries] + [
                    one for virtual in choice
                    for one in self.providers.get(virtual, [])]
                if set(fitting).isdisjoint(chosen):
                    chosen.append((fitting or choice)[0])
        return chosen

    @contextmanager
    def tar(self, name: str) -> Iterator[tuple[list[str], IO[bytes]]]:
        """A command that extracts the package's files, and its input."""
        package = self.package(name)
        url = f"{package['Site']}/{package['Filename']}"
        with tempfile.TemporaryFile(dir=self.scratch) as deb:
            if download(url, deb) != package["SHA256"]:
                raise FetchError(f"{url} does not have the SHA-256 that the "
                                 "index gives: try again, or set ETOP_MIRROR "
                                 "to another site")
            yield ["tar", "-xf-", *find_data(deb, name)], deb

    def unpack(self, names: Iterable[str], directory: Path) -> None:
        def unpack_one(name: str) -> None:
            with self.tar(name) as (command, data):
                subprocess.run([*command, "-C", directory, "--no-same-owner",
                                "--no-same-permissions",
                                "--keep-directory-symlink"],
                               stdin=data, check=True)

        pool = ThreadPoolExecutor(4)
        try:
            list(pool.map(unpack_one, names))
        finally:
            pool.shutdown(cancel_futures=True)
