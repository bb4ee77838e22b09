"""Writes docs/rules.md and docs/libraries.md. Run it after changing a page, a model or a rule."""

from __future__ import annotations

import re
from pathlib import Path

from mcplint import models
from mcplint.catalog import RULES

ROOT = Path(__file__).parents[1]

_INTRODUCTION = """\
# Rules

<!-- Made by scripts/generate_docs.py from rules/pages. Edit those, not this file. -->

`mcplint explain RULE` shows any of these pages in a terminal. MCP5xx come from `mcplint probe`;
in their examples, `->` goes to the server and `<-` comes from it.

| Code | Name | Summary |
|---|---|---|
"""
_LIBRARIES = """\
# Known libraries

<!-- Made by scripts/generate_docs.py from the models in rules/. Edit those, not this file. -->

A library that is not here counts as silent, unless you pass `--dependencies` or write a
[model](models.md) for it.

*Output* has the rules under which a model reports writes to stdout. Where a Python or JavaScript
model has any, the [tests](../CONTRIBUTING.md#models) run its rows on each release listed, and
compare the findings with the real output. The other models are not compared in this way.
"""
_LANGUAGES = {
    "python": "Python",
    "javascript": "JavaScript and TypeScript",
    "csharp": "C#",
    "go": "Go",
}
_OUTPUT_RULES = {"write": "MCP101", "sink": "MCP102", "spawn": "MCP103", "noise": "MCP104"}


def library_list() -> str:
    text = _LIBRARIES
    for language, title in _LANGUAGES.items():
        text += f"\n## {title}\n\n| Model | Checked against | Output |\n|---|---|---|\n"
        for path in sorted((ROOT / "rules" / language).glob("*.toml")):
            model = models.parse(path.name, path.read_text(encoding="utf-8"))
            checked = re.sub(r"^(?=\d)", f"{model.package} ", model.checked)
            effects = {row.effect for row in model.call}
            codes = ", ".join(code for effect, code in _OUTPUT_RULES.items() if effect in effects)
            text += f"| [{path.stem}](../rules/{language}/{path.name}) | {checked} | {codes} |\n"
    return text


def rule_reference() -> str:
    rows = "".join(
        f"| [{rule.code}](#{rule.code.lower()}-{rule.name}) | {rule.name} | {rule.summary} |\n"
        for rule in RULES.values()
    )
    pages = "\n".join(rule.page() for rule in RULES.values())
    return _INTRODUCTION + rows + "\n" + re.sub(r"(?m)^(?=# MCP|## )", "#", pages)


if __name__ == "__main__":
    for name, text in {"rules.md": rule_reference(), "libraries.md": library_list()}.items():
        (ROOT / "docs" / name).write_text(text, encoding="utf-8", newline="\n")
