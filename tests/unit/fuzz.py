#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Each fuzz target on its seeds, which include all that once broke it."""

import os
import runpy
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILT = Path(os.environ.get("BUILD", "build"), "tests/fuzz")
harness = runpy.run_path(str(TESTS / "selftests/lib/harness.py"))


def replayer(target, seeds):
    def test():
        for seed in seeds:
            result = subprocess.run(
                BUILT / "replay", input=seed.read_bytes(), capture_output=True,
                env={"ETOP_FUZZ_TARGET": target}, timeout=harness["PATIENCE"])
            assert result.returncode == 0, (seed, result.stderr)

    test.__name__ = target
    return test


SEEDS = {target: [BUILT / "replies.seed"] for target in ("frames", "replies")}
for path in sorted(TESTS.glob("fuzz/seeds/*/*")):
    SEEDS.setdefault(path.parent.name, []).append(path)
harness["main"]({f"test_{target}": replayer(target, seeds)
                 for target, seeds in SEEDS.items()})
