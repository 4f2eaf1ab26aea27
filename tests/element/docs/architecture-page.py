#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds the listings of docs/architecture.md to what its command prints."""

import os
import re
import unittest
from pathlib import Path

from launch import Case

SOURCE = Path(os.environ.get("CUDAOPS_SOURCE_DIR", Path(__file__).resolve().parents[3]))
PAGE = (SOURCE / "docs" / "architecture.md").read_text("utf-8")


class Page(Case):
    def test_from_text_to_kernel(self):
        section = PAGE.split("\n## From text to kernel\n")[1].split("\n## ")[0]
        command, *listings = re.findall(r"^```\w*\n(.*?)^```", section, re.M | re.S)
        debug, pipeline = re.match(
            r"GST_DEBUG=(\S+) gst-launch-1.0 (.*)", command.replace("\\\n", "")
        ).groups()
        log = []
        outcome = self.launch(pipeline, log=log, GST_DEBUG=debug, GST_CUDAOPS_CACHE_SIZE="0")
        self.assertEqual(outcome, (None, []))
        self.assertEqual(len(listings), 3)
        printed = {line.strip() for line in log} | {"..."}
        missing = [line for line in "".join(listings).splitlines() if line not in printed]
        self.assertEqual(missing, [], "".join(log))


if __name__ == "__main__":
    unittest.main()
