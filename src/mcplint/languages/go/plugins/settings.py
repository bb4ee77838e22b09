"""Values that come from the environment, or that are decoded into a struct."""

from __future__ import annotations

import re

from mcplint.analysis.domain.values import Obj, Unknown, atoms
from mcplint.analysis.runtime.plugin import PluginCall

_SETTINGS = re.compile(r"(?i)(?:config(?:uration)?|settings|options)(?:file)?$")


def look_up(call: PluginCall) -> None:
    """Give a variable's value twice: the second is true if it is set."""
    value = call.call(Unknown("%getenv"), call.every("0"))
    call.result = call.tuple_of([value, value])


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
