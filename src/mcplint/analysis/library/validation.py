"""Checks what the types of a user's model cannot: its selectors, operations and pairs of keys."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mcplint.analysis.library.operations import OPERATIONS
from mcplint.analysis.library.selectors import SORTS
from mcplint.errors import UserError
from mcplint.models import parse
from mcplint.models.schema import Row

_STEP = r"\.[\w$-]+|\[\*?\]|\[\w+=[^][|,.]+\]"
_ONE = rf"(?:=[^|,]*|@%?[\w@][^|,]*|(?:\*|<-?\d+>|\w+)(?:\??(?:{_STEP})+)?)"
_SELECTOR = re.compile(rf"{_ONE}(?:\|{_ONE})*")
_TARGET = re.compile(rf"out|@%?\w[\w.]*|{_ONE}\.\w+")
_VERSIONS = re.compile(r"(?:\d+(?:\.\d+)*)?\.\.(?:\d+(?:\.\d+)*)?")
_NEEDS = {"write": ["stream"], "put": ["name", "data"], "register": ["target"], "call": ["target"]}


def _is_selector(text: str, several: bool = False) -> bool:
    parts = text.split(",") if several else [text]
    return all(_SELECTOR.fullmatch(p) or (several and re.fullmatch(r"\d+:", p)) for p in parts)


def _returns(text: str) -> bool:
    operation, colon, argument = text.partition(":")
    if operation in ("new", "as"):
        return True
    if not colon:
        return _is_selector(text)
    if operation == "partial":
        return bool(re.fullmatch(rf"{_SELECTOR.pattern},\d+", argument))
    return operation in OPERATIONS and (not argument or _is_selector(argument, several=True))


def _faults(row: Row) -> Iterator[tuple[str, str]]:
    for key in _NEEDS.get(row.effect or "", ()):
        if getattr(row, key) in ("", "*"):
            yield key, f'is needed by the effect "{row.effect}"'
    single = [(key, getattr(row, key)) for key in ("stream", "stdin", "default", "target", "at")]
    single += [("schema", row.schema), *(("when", text) for text in (*row.when, *row.unless))]
    single += [("sets", text) for text in (*row.sets.values(), *row.holds.values())]
    several = [("data", row.data), ("name", row.name), ("functions", row.functions)]
    several += [("given", text.removesuffix("...")) for text in row.given]
    for pairs in (single, several):
        for key, text in pairs:
            if text and not _is_selector(text, pairs is several):
                yield key, f'"{text}" is no selector'
    for test in (*row.when.values(), *row.unless.values()):
        for word in map(str, test) if isinstance(test, list) else ():
            if word.startswith("%") and word.partition(":")[0] not in SORTS:
                yield "when", f'"{word}" is no test'
    checks = {
        "returns": not row.returns or _returns(row.returns),
        "payload": row.payload in ("", "each", "credential") or row.payload.isdigit(),
        "versions": all(map(_VERSIONS.fullmatch, row.versions)),
        "sets": all(map(_TARGET.fullmatch, row.sets)),
        "holds": all(name.startswith("@") and _TARGET.fullmatch(name) for name in row.holds),
    }
    yield from ((key, "has a value of the wrong form") for key, ok in checks.items() if not ok)
    if row.plugin:
        yield "plugin", "is only for the models that mcplint ships"


def validate(path: str, text: str) -> None:
    for index, row in enumerate(parse(path, text).call):
        for key, fault in _faults(row):
            raise UserError(f"{path}: invalid model: `{key}` {fault} - at `$.call[{index}].{key}`")
