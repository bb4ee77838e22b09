"""Tells whether a secret on its way to a log is likely to be hidden before it gets there."""

from __future__ import annotations

from mcplint.analysis.domain.taint import SERIALISED, Visit
from mcplint.analysis.domain.values import Choice, Closure, Typed, Unknown, atoms, original, text_of
from mcplint.checks.leaks.surroundings import Surroundings
from mcplint.models.vocabulary import WORDS
from mcplint.project.secret_names import is_secret_name


def _is_hidden(visit: Visit) -> bool:
    """Tell whether the data is declared as a flag or number, or may be swapped for a mask."""
    value = visit.value
    if visit.members:
        return False
    if type(value) is Choice:
        parts = (p for a in map(original, atoms(value)) for p in getattr(a, "inputs", ()) or [a])
        return any(WORDS.secrets.masks.search(text_of(part) or "") for part in parts)
    typed = getattr(value, "type", None)
    return type(typed) is Typed and typed.node.shape == "scalar" and not typed.node.is_text


def _has_replacer(visit: Visit) -> bool:
    """Tell whether a serialiser is given a function or a list that picks the fields."""
    value = visit.value
    if type(value) is not Unknown or value.mark not in SERIALISED:
        return False
    return any(type(x) is Closure or getattr(x, "kind", "") == "list" for x in value.inputs[1:2])


def is_masked(secret: Visit, around: Surroundings, redacts: bool) -> bool:
    """`redacts` says that a logging library is told to hide some fields."""
    way = list(secret.way())
    keys = {visit.key for visit in way if is_secret_name(visit.key)}
    if keys and (redacts or any(map(_has_replacer, way))):
        return True
    return any(map(_is_hidden, way)) or any(map(around.overwrites, keys))
