"""Carries out the `fix` table of a model row. docs/recipes.md describes the keys."""

from __future__ import annotations

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from mcplint.languages.editing import COMPUTED, Change, Editor, Expr, Item, NoFix
from mcplint.languages.editing_draft import Action, Draft, OwnRecipes

_CALLED_FIRST = re.compile(r"[^()&|?]*(\(\s*!?)?")
"""What may precede a call in a statement that does nothing else before it."""


def subject(editor: Editor, recipe: dict[str, str], start: int, end: int) -> Expr:
    """Give the code in a stretch that a recipe edits: a call, or a stored name. Raises `NoFix`."""
    name = recipe.get("in_place_of")
    if name is None:
        return editor.expression(start, end)
    word = re.compile(rf"(?<![\w$.]){re.escape(name)}(?![\w$]|\s*[.:(\[])")
    found = list(word.finditer(editor.text, start, end))
    if len(found) != 1:
        raise NoFix
    return Expr("name", *found[0].span(), name)


def carry_out(draft: Draft, callees: Collection[str]) -> None:
    """Fill in the changes. Raises `NoFix`.

    `callees` are the names that the recipe is meant for. There are none if a plugin, or a row's
    `at`, has picked the very call.
    """
    recipe, call = draft.recipe, draft.call
    if "only" in recipe:
        called = draft.path(call.base if call.kind == "call" else call)
        if not draft.matches(called, "only"):
            raise NoFix
    if "conflict" in recipe and re.search(recipe["conflict"], draft.editor.text):
        raise NoFix
    if "in_place_of" in recipe:
        draft.put(call, recipe["value"])
        return
    actions = _ACTIONS | (draft.editor.actions() if isinstance(draft.editor, OwnRecipes) else {})
    key = next((key for key in actions if key in recipe), None)
    if key is None or (call.kind != "call" and key != "before_loop"):
        raise NoFix
    if callees and key not in ("replace", "before_loop") and not _surely_calls(draft, callees):
        raise NoFix
    actions[key](draft)


def _surely_calls(draft: Draft, callees: Collection[str]) -> bool:
    """A finding also sits on a call that is only handed the function, as `map(print, rows)` is, or
    whose callee is a variable that may hold another. Neither takes the function's arguments."""
    name = draft.path(draft.call.base).removesuffix(".default").rpartition(".")[2]
    return name != "?" and not name.endswith(")") and any(fnmatchcase(name, c) for c in callees)


def _callee(draft: Draft) -> Expr:
    if draft.call.base is None:
        raise NoFix
    return draft.call.base


def _named(listing: Expr, key: str | None) -> Item | None:
    return next((item for item in reversed(listing.items) if item.key == key), None)


def _positional(call: Expr, position: int) -> list[Item]:
    """List the arguments without a name, if it is sure which of them is at `position`."""
    items = [item for item in call.items if not item.key and item.spread != "entries"]
    if any(item.spread for item in items[: position + 1]):
        raise NoFix
    return items


def _overwrite(draft: Draft, old: Expr, value: str) -> None:
    """Change a value that is given, without losing another destination that it may hold."""
    if draft.editor.typed and draft.is_outside(old) and value.startswith("["):
        raise NoFix
    if old.kind == "constant":
        draft.put(old, value)
    elif "inner" in draft.recipe:
        made = draft.follow(old)
        keyword, _, inner = draft.recipe["inner"].partition("=")
        if made.kind != "call":
            raise NoFix
        _set_keyword(draft, made, keyword, inner)
    elif "replace" in draft.recipe:
        if not draft.redirect(old, value):
            raise NoFix
    else:
        parts = [item.value for item in old.items] if old.kind == "list" else [old]
        if any(part.kind not in ("constant", "string") for part in parts):
            draft.doubt = "The value that was given is no longer used."
        draft.put(old, value)


def _argument(draft: Draft) -> None:
    recipe, call = draft.recipe, draft.call
    keyword, value = recipe.get("keyword"), recipe["value"]
    if "position" in recipe and not _named(call, keyword):
        position = int(recipe["position"])
        given = _positional(call, position)
        if position < len(given):
            _overwrite(draft, given[position].value, value)
            return
        if keyword is None:
            _append_at(draft, position, value)
            return
    _set_keyword(draft, call, keyword or "", value)


def _append_at(draft: Draft, position: int, value: str) -> None:
    items = draft.call.items
    missing = position - len(items)
    if any(item.key for item in items) or (missing and "pad" not in draft.recipe):
        raise NoFix
    draft.append(draft.call, ", ".join([*[draft.recipe.get("pad", "")] * missing, value]))


def _set_keyword(draft: Draft, call: Expr, keyword: str, value: str) -> None:
    rival = _named(call, draft.recipe.get("excludes"))
    if rival and rival.value.kind != "constant":
        raise NoFix
    if stronger := _named(call, draft.recipe.get("instead")):
        if not draft.redirect(stronger.value, draft.recipe.get("stream", value)):
            raise NoFix
        return
    if given := _named(call, keyword):
        _overwrite(draft, given.value, value)
        return
    unknown = []
    for item in (item for item in call.items if item.spread == "entries"):
        table = draft.follow(item.value, edit=False)
        if entry := _named(table, keyword):
            draft.follow(item.value)
            _overwrite(draft, entry.value, value)
            return
        if not _is_complete(draft, item.value, table):
            unknown.append(item)
        elif _named(table, draft.recipe.get("excludes")):
            raise NoFix
    if len(unknown) > 1 or (unknown and "excludes" in draft.recipe):
        raise NoFix
    if not unknown:
        draft.append(call, draft.editor.named_argument.format(keyword, value))
        return
    # A keyword that is given twice is an error, so this one becomes a default.
    (item,), code = unknown, draft.spell(value, call.start)
    key = draft.editor.style.adapt(f'"{keyword}"')
    merged = f"**{{{key}: {code}, {draft.editor.code(item)}}}"
    draft.changes.append(Change(item.start, item.end, merged))
    draft.title = f"Make `{keyword}={code}` the default"
    draft.doubt = "The other keywords are not known."


def _is_complete(draft: Draft, given: Expr, table: Expr) -> bool:
    """Tell whether a table of keywords shows all that it will hold."""
    if table.kind != "table" or any(item.spread or item.key == COMPUTED for item in table.items):
        return False
    binding = draft.editor.binding(given.name, given.start) if given.kind == "name" else None
    return all(draft.editor.text.endswith("**", 0, at) for at in (binding.uses if binding else ()))


def _option(draft: Draft) -> None:
    recipe, call = draft.recipe, draft.call
    keys, absent = recipe["option"].split("."), recipe["whole" if _is_slotted(draft) else "value"]
    if "position" in recipe:
        position = int(recipe["position"])
        given = _positional(call, position)
        if position < len(given):
            _set_option(draft, given[position].value, keys)
        else:
            _append_at(draft, position, _nested(draft, keys, absent))
        return
    # The options come last, after a command and perhaps a list of its arguments.
    if not call.items or call.items[-1].spread:
        raise NoFix
    last = draft.follow(call.items[-1].value, edit=False)
    if last.kind == "table":
        _set_option(draft, call.items[-1].value, keys)
    elif len(call.items) == 1 or last.kind == "list":
        draft.append(call, _nested(draft, keys, absent))
    else:
        raise NoFix


def _is_slotted(draft: Draft) -> bool:
    """Tell whether the option itself, not the one that `instead` names, is a list of streams."""
    return "slot" in draft.recipe and "instead" not in draft.recipe


def _nested(draft: Draft, keys: list[str], value: str) -> str:
    for key in reversed(keys):
        value = f"{{ {draft.editor.entry.format(key, value)} }}"
    return value


def _set_option(draft: Draft, given: Expr, keys: list[str], is_inner: bool = False) -> None:
    recipe, table = draft.recipe, draft.follow(given)
    slotted = _is_slotted(draft)
    absent = _nested(draft, keys[1:], recipe["whole" if slotted else "value"])
    entry = draft.editor.entry.format(keys[0], absent)
    if table.kind == "choice" and is_inner:
        for arm in (item.value for item in table.items if item.value.kind != "constant"):
            _set_option(draft, arm, keys, is_inner)
        return
    # Unknown options may hold a table of the same name, which a new one would replace.
    if table.kind in ("name", "member") and not keys[1:]:
        _extend(draft, given, entry)
        draft.doubt = "The other options are not known."
        return
    if table.kind != "table":
        raise NoFix
    old, stronger = _named(table, keys[0]), _named(table, recipe.get("instead"))
    if item := stronger or (old if slotted else None):
        if not _set_slot(draft, item.value):
            raise NoFix
    elif old is None:
        if any(item.spread or item.key == COMPUTED for item in table.items):
            if keys[1:]:
                raise NoFix
            draft.doubt = "The other options are not known."
        if draft.editor.typed and draft.is_outside(table) and not is_inner:
            # The variable's type may have no such key, or would give the value too wide a type.
            _extend(draft, given, entry)
        else:
            draft.append(table, entry)
    elif keys[1:]:
        _set_option(draft, old.value, keys[1:], is_inner=True)
    else:
        _overwrite(draft, old.value, recipe["value"])


def _extend(draft: Draft, given: Expr, entry: str) -> None:
    """Pass a copy of some options, with one more."""
    if "overloaded" in draft.recipe and draft.follow(given).kind != "table":
        raise NoFix
    before, after = draft.editor.style.adapt("{ ..."), draft.spell(f", {entry} }}", given.start)
    code = given.label + before + draft.editor.code(given) + after
    draft.changes.append(Change(given.start, given.end, code))
    draft.title = f"Add `{entry}`"


def _set_slot(draft: Draft, given: Expr) -> bool:
    """Change one element of a list of streams, or the word that stands for them all."""
    value, slot = draft.follow(given), int(draft.recipe["slot"])
    if value.kind == "choice":
        return sum(_set_slot(draft, item.value) for item in value.items) > 0
    if value.kind == "list":
        items = _positional(value, slot)
        return slot < len(items) and draft.redirect(items[slot].value, draft.recipe["value"])
    # A list gets the right type only where it is passed, and not under the word's assertion.
    asserted = draft.editor.text[value.end :].lstrip(" }\n,").startswith("as ")
    if draft.editor.typed and (asserted or draft.is_outside(value)):
        return False
    return value.kind == "string" and draft.redirect(value, draft.recipe["whole"])


def _replace(draft: Draft) -> None:
    value = draft.recipe["value"]
    if "within" in draft.recipe:
        found = sum(draft.redirect(item.value, value, deep=True) for item in draft.call.items)
    else:
        found = draft.redirect(_callee(draft), value)
    if not found:
        raise NoFix


def _receiver(draft: Draft) -> None:
    receiver = _callee(draft).base
    if receiver is None or receiver.kind != "name":
        raise NoFix
    draft.put(receiver, draft.recipe["receiver"])


def _before_method(draft: Draft) -> None:
    callee, text = _callee(draft), draft.recipe["before_method"]
    name = draft.path(callee).rpartition(".")[2]
    if callee.kind == "member":
        draft.changes.append(Change(callee.name_at, callee.name_at, text))
        draft.title = f"Use `{draft.recipe['owner'].rpartition('.')[2]}.{text}{name}`"
    else:
        draft.put(callee, f"{draft.recipe['owner']}.{text}{name}")


def _other_callee(draft: Draft) -> None:
    if any(item.key or item.spread for item in draft.call.items):
        raise NoFix  # The other function's parameters have other names.
    draft.put(_callee(draft), draft.recipe["callee"])
    draft.append(draft.call, draft.recipe["append"])


def _before(draft: Draft) -> None:
    loop = "before_loop" in draft.recipe
    at = draft.editor.statement(draft.call.start, loop=loop)
    if not loop and not _CALLED_FIRST.fullmatch(draft.editor.text, at, draft.call.start):
        raise NoFix
    code = draft.spell(draft.recipe["before_loop" if loop else "before"], at)
    draft.changes.append(draft.editor.before(at, code))
    draft.title = f"Add `{code}`"


_ACTIONS: dict[str, Action] = {
    "option": _option,
    "keyword": _argument,
    "position": _argument,
    "replace": _replace,
    "receiver": _receiver,
    "before_method": _before_method,
    "callee": _other_callee,
    "before": _before,
    "before_loop": _before,
}
