"""The search stops where unrelated values are merged, but for where a log shows all of them."""

from __future__ import annotations

from collections.abc import Sequence

from mcplint.analysis.domain.values import MERGED, POOL, REST, Obj, Unknown, Value, atoms, original
from mcplint.analysis.domain.visits import Visit
from mcplint.checks.leaks.copies import Copies, Kept
from mcplint.checks.leaks.logs import Use


def _is_merged(value: Value | None) -> bool:
    return getattr(value, "mark", "") == MERGED


def merged_parts(use: Use, visit: Visit, copies: Copies) -> Sequence[Value]:
    """Give the entries that a loop logs or has copied, or the many items of a list."""
    value = visit.value
    if type(value) is Obj:
        rest = value.cells[REST].value if REST in value.cells else None
        is_shown = _is_merged(rest) and not (visit.members or visit.shape or visit.coerced)
        return [*map(original, atoms(rest))] if is_shown and copies.kept(value) is Kept.ALL else ()
    if not _is_merged(value):
        return ()
    is_item = visit.key == REST and visit.run is use.run and not (visit.entered or visit.members)
    if is_item and type(value) is Unknown and value.origin is POOL:
        return value.inputs
    is_each = use.around.is_entry(value) and not use.around.selects
    return [*map(original, atoms(value))] if is_each else ()
