"""Values that come from the environment, or that are decoded into a struct."""

from __future__ import annotations

import re
from collections.abc import Callable

from msgspec.structs import replace

from mcplint.analysis.domain.guards import subject_of
from mcplint.analysis.domain.joins import choose
from mcplint.analysis.domain.opt_ins import plain
from mcplint.analysis.domain.values import (
    FALSE,
    NONE,
    Atom,
    Const,
    Obj,
    Unknown,
    Value,
    atoms,
    merged,
    options,
    text_of,
)
from mcplint.analysis.runtime.plugin import PluginCall

_SETTINGS = re.compile(r"(?i)(?:config(?:uration)?|settings|options)(?:file)?$")


class _Keys:
    def __init__(self) -> None:
        self.declared: list[str] = []


def look_up(call: PluginCall) -> None:
    """Give a variable's value twice: the second is true if it is set."""
    value = call.call(Unknown("%getenv"), call.every("0"))
    call.result = call.tuple_of([value, merged(value)])


def assign_variable(call: PluginCall) -> None:
    if name := text_of(call.select("0")):
        call.set_environment(name, call.select("1") or Unknown())


def assign_option(call: PluginCall) -> None:
    if name := text_of(call.select("0")):
        call.put(Unknown(role="options"), name, call.select("1") or Unknown())


def is_given(call: PluginCall) -> None:
    """Turn an option into whether the command line has it."""
    if type(option := call.result) is Unknown and option.setting:
        setting = replace(option.setting, default=FALSE)
        call.result = Unknown(key=option.key, setting=setting)


def _parsed(call: PluginCall, parse: Callable[[str], Const]) -> None:
    """Parse the first argument where it is known, and its default where it is a setting."""

    def parsed(atom: Atom) -> Value:
        if type(atom) is Const:
            return parse(str(atom.value))
        if type(atom) is not Unknown or atom.setting is None:
            return call.result
        default = atom.setting.default and parse(str(atom.setting.default.value))
        setting = replace(atom.setting, default=default)
        return Unknown(key=subject_of(atom.key, "parsed"), setting=setting)

    given = options(call.select("0") or Unknown())
    if any(type(atom) is Const or getattr(atom, "setting", None) for atom, _ in given):
        value = choose((parsed(atom), guard) for atom, guard in given)
        error = call.call(Unknown(), [])
        call.result = call.tuple_of([value, error])


def parse_flag(call: PluginCall) -> None:
    _parsed(call, lambda text: Const(text.lower() in ("1", "t", "true")))


def parse_number(call: PluginCall) -> None:
    _parsed(call, lambda text: Const(int(text) if re.fullmatch(r"-?\d{1,18}", text) else 0))


def first_set(call: PluginCall) -> None:
    """Give the first argument that is not zero."""
    *others, call.result = call.every("*") or [call.result]
    for value in reversed(others):
        yes, no = call.test(value)
        pairs = ((value, yes), (call.result, no))
        call.result = choose((each, guard) for each, guard in pairs if guard is not None)


def rest(call: PluginCall) -> None:
    """What is left of the command line is empty just when its first word is missing."""
    if type(words := call.result) is Unknown and words.role == "argv":
        words.key = getattr(call.item(words, Const(0)), "key", words.key)


def note_default(call: PluginCall) -> None:
    """Declare a key like `log.to_file` as one option."""
    if key := text_of(call.select("0")):
        call.memory(_Keys).declared.append(key)
        call.call(Unknown("%declare"), [Const(plain(key)), call.select("1") or NONE])


def unmarshal(call: PluginCall) -> None:
    """Put each declared key in the field that its steps lead to, and make options of the rest."""
    for key in call.memory(_Keys).declared:
        holder, steps = call.select("0"), [*map(plain, key.split("."))]
        while steps and type(holder) is Obj and holder.cls:
            step = steps.pop(0)
            name = next((each for each in holder.cls.fields if plain(each) == step), "")
            if name and not steps:
                call.set_field(holder, name, call.get(Unknown(role="options"), key))
            holder = call.field(holder, name)
    call.call(Unknown("%fill"), call.every("0"))


def decode(call: PluginCall) -> None:
    """Put JSON `data` in `target`. What a configuration gets is a setting, and no mere data."""
    target = call.select(call.row.target) or Unknown()
    names = (atom.cls.name for atom in atoms(target) if type(atom) is Obj and atom.cls)
    data = [] if any(map(_SETTINGS.search, names)) else call.every(call.row.data)
    if data and type(data[0]) is Unknown and data[0].owner:
        data[0].owner, data[0].path = None, ""  # It is what a decoder read, and no part of that.
    call.result = call.call(Unknown("%fill"), [target, *data])


def apply_options(call: PluginCall) -> None:
    """Call each argument with the new object, once earlier rows have given that its defaults."""
    for option in call.every("*"):
        call.call(option, [call.result])
