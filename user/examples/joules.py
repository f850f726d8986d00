#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The smallest use of the binding: the joules that a process has spent."""

import sys

import etop

if len(sys.argv) != 2:
    sys.exit(f"usage: {sys.argv[0]} PID")
try:
    print(f"{etop.process(int(sys.argv[1])).joules} J")
except (etop.Error, ValueError) as error:
    sys.exit(str(error))
