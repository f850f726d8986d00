# SPDX-License-Identifier: GPL-2.0-only
"""Builds a guest's initramfs."""

import lzma
import re
import shutil
import subprocess
from pathlib import Path

ROOT_MODULES = ["virtio_pci", "9pnet_virtio", "9p", "overlay"]
COUNTER_MODULES = ["intel_rapl_msr", "msr"]


def with_libraries(files: list[Path]) -> set[Path]:
    """The files, and the shared libraries that any of them need."""
    ldd = subprocess.run(["ldd", *files], capture_output=True, text=True)
    return {*files, *map(Path, re.findall(r"(/\S+) \(0x", ldd.stdout))}


class Initramfs:
    def __init__(self, directory: Path, modules: Path, busybox: Path):
        """modules is the kernel's lib/modules/RELEASE."""
        self.directory = directory
        self.modules = modules
        self.add(busybox, Path("/bin/busybox"))
        self.add(Path(__file__).with_name("init"), Path("/init"))

    def place(self, path: Path) -> Path:
        inside = self.directory / path.relative_to("/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        return inside

    def add(self, source: Path, path: Path | None = None) -> None:
        shutil.copy(source, self.place(path or source))

    def add_modules(self, names: list[str]) -> None:
        """Adds what modprobe needs for those names that are not built in."""
        target = Path("/lib/modules", self.modules.name)
        table = (self.modules / "modules.dep").read_text().splitlines()
        rows = {row.split(":")[0]: row for row in table}
        files = {file for module, row in rows.items()
                 if Path(module).name.split(".")[0] in names
                 for file in row.replace(":", "").split()}
        for file in files:
            data = (self.modules / file).read_bytes()
            if file.endswith(".xz"):
                data = lzma.decompress(data)
            self.place(target / file.removesuffix(".xz")).write_bytes(data)
        self.place(target / "modules.dep").write_text("".join(
            rows[file].replace(".xz", "") + "\n" for file in files))

    def write(self, archive: Path, busybox: Path) -> None:
        """This busybox must be one that runs here."""
        with archive.open("wb") as output:
            subprocess.run(
                ["sh", "-c", 'find . | "$0" cpio -o -H newc -R 0:0', busybox],
                cwd=self.directory, stdout=output, stderr=subprocess.DEVNULL,
                check=True)
