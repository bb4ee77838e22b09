"""Tells a chain of calls in the words of the program's author."""

from __future__ import annotations

from collections.abc import Iterator

from mcplint.analysis.domain.reach import Chain
from mcplint.analysis.domain.summary import Summary
from mcplint.analysis.domain.values import Site
from mcplint.project.descriptors import LANGUAGES

_UNNAMED = {"%new": "the constructor", "%fields": "the initialisers of the fields"}


def _calls(chain: Chain) -> Iterator[tuple[Chain, Summary]]:
    """List a chain's calls, each with what it runs, looking through decorators' wrappers."""
    wrappers: list[tuple[Chain, Summary]] = []
    for link in chain.links():
        if (callee := link.step.callee) is None:
            continue
        func = callee.func
        if link.step.label:
            yield from wrappers
            wrappers = []
        if func and any(param.kind == "rest" for param in func.params):
            wrappers.append((link, callee))
        elif wrappers and func and func.decorators:
            yield wrappers[0][0], callee
            wrappers = []
        else:
            yield from (*wrappers, (link, callee))
            wrappers = []
    yield from wrappers


def _file_name(path: str) -> str:
    """Name a file, with its folder if it stands for that."""
    is_index = any(f"/{each.index}." in path for each in LANGUAGES.values() if each.index)
    return "/".join(path.split("/")[-1 - is_index :])


def _call_label(link: Chain, callee: Summary, is_first: bool) -> str:
    if callee.func is None:
        if callee.name:
            return f"runs the {callee.name}"
        is_own = callee.site[0] is link.step.site[0]
        verb = "starts in" if link.caller is None and is_own else "imports"
        return f"{verb} {_file_name(callee.site[0].path)}"
    name = _UNNAMED.get(callee.name, callee.name.lstrip("%") or "a function")
    return f"starts in {name}" if is_first and link.caller is None else f"calls {name}"


def steps(chain: Chain) -> list[tuple[Site, str]]:
    """Tell the chain from the last handler on it, or else from the program's start."""
    told: list[tuple[Site, str]] = []
    for link, callee in _calls(chain):
        step, label = link.step, link.step.label
        if label is None:
            told.append((step.site, _call_label(link, callee, not told)))
        elif label.what not in ("callback", "command", "group"):
            told = [(callee.site, str(label))]
        else:
            is_wrapped = step.callee is not callee and label.what == "callback"
            entry = step.site, f"callback {callee.name}" if is_wrapped else str(label)
            told = [entry] if step.served and not link.summary.func else [*told, entry]
    return told
