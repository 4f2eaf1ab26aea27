# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the element of each recipe in docs/recipes.md, so that what is timed is what is taught."""

import re
import shlex
from collections import OrderedDict
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/recipes.md"


def read_element(text):
    """The first one with a formula, or else the first."""
    found = re.findall(r'\b(cuda[a-z]+)((?: +[\w:-]+=(?:"[^"]*"|\S+))+)', text.replace("\\\n", ""))
    name, words = next((one for one in found if one[0] == "cudaexpr"), found[0])
    properties = OrderedDict(word.split("=", 1) for word in shlex.split(words))
    properties.pop("name", None)
    if properties.pop("location", None):
        properties["expr"] = re.search(r"(?s)```\n(.*?)```", text).group(1)
    return name, properties


def read_page():
    parts = re.split(r"(?m)^## (.*)\n", PAGE.read_text(encoding="utf-8"))
    return OrderedDict(zip(parts[1::2], map(read_element, parts[2::2])))


ELEMENTS = read_page()


def element(heading, **changes):
    """As gst-launch-1.0 takes it."""
    name, properties = ELEMENTS[heading]
    return name + "".join(f' {key}="{value}"' for key, value in {**properties, **changes}.items())
