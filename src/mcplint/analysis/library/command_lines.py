"""The command lines that a call may start a child with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

from mcplint.analysis.domain import flow
from mcplint.analysis.domain.texts import spellings
from mcplint.analysis.domain.values import REST, Atom, Const, Obj, Unknown, Value, atoms
from mcplint.analysis.evaluator import containers
from mcplint.analysis.evaluator.walk import Walk

_UNKNOWN_WORD = "$unknown"
"""As a shell would spell it. `rules/launchers.toml` has a row for a program of this name."""


def of(w: Walk, arguments: Sequence[Value]) -> list[list[str]]:
    """List the lines, each as its words, that a call's texts and lists of texts make together."""
    parts = [[run for atom in atoms(value) for run in _runs(w, atom)] for value in arguments]
    lines = islice(product(*filter(None, parts)), w.limits.spellings)
    return [[*chain.from_iterable(line)] for line in lines]


def _texts(value: Value) -> list[str]:
    return spellings(value) or [
        "".join(piece if isinstance(piece, str) else _UNKNOWN_WORD for piece in pieces)
        for pieces in flow.renderings(value)
    ]


def _runs(w: Walk, atom: Atom) -> Iterator[Sequence[str]]:
    """Give the runs of words that one argument may be. Options and callbacks are none."""
    if type(atom) is Obj and atom.kind == "list":
        items = containers.fields(w, atom)
        rest = items.pop(REST, None)
        # The order of what was added later is not known, so each word is tried as the next.
        tails = [[], *([text] for text in (spellings(rest) if rest else ()))]
        for head in islice(product(*map(_texts, items.values())), w.limits.spellings):
            yield from ([*head, *tail] for tail in tails)
    elif type(atom) is Unknown or (type(atom) is Const and type(atom.value) is str):
        yield from ([text] for text in _texts(atom))
