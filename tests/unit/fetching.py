#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""tests/vm/fetch, on a small mirror of our own."""

import hashlib
import io
import lzma
import os
import sys
import tarfile
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path += [str(TOP / "tests/selftests"), str(TOP / "tests/vm")]
from archive import Archive, compare_versions  # noqa: E402
from items import DEBIAN_12, HOST  # noqa: E402
from lib.harness import main, run  # noqa: E402


def deb(files):
    """A file's content is text, or a Path for a symbolic link."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:xz", preset=0) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"./{name}")
            if isinstance(content, Path):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
            else:
                member.size = len(content)
            tar.addfile(member, io.BytesIO(str(content).encode()))
    members = {"debian-binary": b"2.0\n", "control.tar.xz": b"odd",
               "data.tar.xz": data.getvalue(), "_signature": b"last"}
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(body):<10}`\n".encode() + body + b"\n" * (len(body) % 2)
        for name, body in members.items())


class Mirror:
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.top = Path(self.folder.name)
        self.cache = self.top / "etop"
        self.entries = {(suite, architecture): "" for suite in DEBIAN_12
                        for architecture in ("amd64", "arm64")}
        os.environ.update(ETOP_MIRROR=self.top.as_uri(),
                          XDG_CACHE_HOME=str(self.top))

    def site(self, suite):
        return self.top / ("debian" + suite.removeprefix("bookworm"))

    def add(self, name, files={}, suite="bookworm", architecture="amd64",
            version="1", **fields):
        file = self.site(suite) / f"{name}_{version}_{architecture}.deb"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(deb(files))
        fields.update(Version=version, Filename=file.name,
                      SHA256=hashlib.sha256(file.read_bytes()).hexdigest())
        self.entries[suite, architecture] += f"Package: {name}\n" + "".join(
            f"{key.replace('_', '-')}: {value}\n"
            for key, value in fields.items()) + "\n"
        return file

    def publish(self):
        for (suite, architecture), text in self.entries.items():
            folder = (self.site(suite) /
                      f"dists/{suite}/main/binary-{architecture}")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "Packages.xz").write_bytes(
                lzma.compress(text.encode(), preset=0))


def fetch(item, status=0):
    return run(TOP / "tests/vm/fetch", item, status=status)


def test_versions_are_in_debians_order():
    order = ["1.0~rc1-1", "1.0-1~bpo1", "1.0-1", "1.0-1+deb12u9",
             "1.0-1+deb12u10", "1.0a-1", "1.0+b-1", "1.9", "1.10", "1:0.1"]
    for i, first in enumerate(order):
        for j, second in enumerate(order):
            assert compare_versions(first, second) == (i > j) - (i < j), (
                first, second)


def test_the_newest_package_is_unpacked_once():
    mirror = Mirror()
    for suite, version in (("bookworm", "1.9"), ("bookworm-security", "1.10"),
                           ("bookworm-security", "1.8")):
        mirror.add("busybox-static", {"bin/busybox": version}, suite,
                   version=version)
    mirror.publish()
    assert fetch("busybox").stdout == f"{mirror.cache}/busybox\n"
    assert (mirror.cache / "busybox/bin/busybox").read_text() == "1.10"
    os.environ["ETOP_MIRROR"] += "/gone"
    assert not fetch("busybox").stderr


def test_a_changed_package_is_refused_and_tried_again_later():
    mirror = Mirror()
    file = mirror.add("busybox-static", {"bin/busybox": "true"})
    mirror.publish()
    sound = file.read_bytes()
    file.write_bytes(deb({"bin/busybox": "false"}))
    assert "SHA-256" in fetch("busybox", status=1).stderr
    assert not list(mirror.cache.glob("*/*"))
    file.write_bytes(sound)
    fetch("busybox")
    assert (mirror.cache / "busybox/bin/busybox").read_text() == "true"


def test_mistakes_name_their_remedy():
    mirror = Mirror()
    assert "6.12-arm64" in fetch("6.13", status=2).stderr
    assert "set ETOP_MIRROR" in fetch("busybox", status=1).stderr
    mirror.publish()
    assert "no package busybox-static" in fetch("busybox", status=1).stderr
    os.environ["ETOP_MIRROR"] = "http://"
    assert "must start with https://" in fetch("busybox", status=1).stderr


def test_dependencies_are_followed_through_choices_and_virtual_packages():
    mirror = Mirror()
    mirror.add("top", Pre_Depends="early (>= 1)", Recommends="idle",
               Depends="gone | real:any, idle | early, virtual")
    mirror.add("early", Depends="top")
    mirror.add("provider", Provides="virtual (= 1)")
    for name in "real", "idle":
        mirror.add(name)
    mirror.publish()
    archive = Archive(DEBIAN_12, "amd64", mirror.top)
    assert archive.with_dependencies("top") == [
        "top", "early", "real", "provider"]


def test_a_foreign_kernel_builds_with_this_machines_tools():
    mirror = Mirror()
    other = "arm64" if HOST == "amd64" else "amd64"
    headers = f"linux-headers-6.12.1-{other}"
    for name, files, fields in (
            (f"linux-headers-6.12-{other}", {}, {"Depends": headers}),
            (f"linux-image-6.12.1-{other}",
             {"boot/vmlinuz-6.12.1": "kernel",
              f"lib/modules/6.12.1-{other}/modules.order": ""}, {}),
            (headers,
             {f"usr/src/{headers}/Makefile": "include /usr/src/common/Makefile",
              f"usr/src/{headers}/.kernelvariables":
              "override ARCH = theirs\nCC = $(CROSS_COMPILE)gcc-12\n"
              "override CROSS_COMPILE = $(error asked dpkg)\n"},
             {"Depends": "linux-headers-common, linux-kbuild-6.12.1"}),
            ("linux-headers-common",
             {"usr/src/common/Makefile":
              "include .kernelvariables\nall:; @echo $(ARCH) $(CC)\n"}, {})):
        mirror.add(name, files, architecture=other, **fields)
    for architecture in HOST, other:
        mirror.add("linux-kbuild-6.12.1", {"usr/lib/modpost": architecture},
                   architecture=architecture)
    mirror.publish()

    kernel = Path(fetch("6.12-arm64" if other == "arm64" else "6.12")
                  .stdout.strip())
    assert (kernel / "vmlinuz").read_text() == "kernel"
    assert (kernel / "release").read_text() == f"6.12.1-{other}\n"
    assert (kernel / f"lib/modules/6.12.1-{other}/modules.dep").exists()
    assert (kernel / "usr/lib/modpost").read_text() == HOST
    architecture, compiler = run("make", "-s", "-C", kernel / "build",
                                 "ARCH=ours",
                                 env={"PATH": os.defpath}).stdout.split()
    assert architecture == "theirs"
    assert compiler.startswith("aarch64-" if other == "arm64" else "x86_64-")
    assert compiler.endswith("-gcc")


main(globals())
