"""How lowered code refers to a top-level name, which may be in another file or package.

One file does not show whether `T(x)` calls or converts, or what `var x T` holds. So a `Free` name
starts with the use that is made of it, and `names` answers with whatever serves that use.
"""

from __future__ import annotations

from typing import Literal

from mcplint.ir.nodes import Free

Use = Literal[
    "",  # Its value. That of a type converts to it.
    "type",  # The class that has a type's methods.
    "make",  # What a composite literal calls.
    "zero",  # What gives the zero value when it is called.
    "holder",  # The class whose static member a variable is, so that it can be assigned.
    "owner",  # For `a.b`: the holder of `b` if `a` is a package, else the value of `a`.
    "start",  # The class whose body initialises all packages.
]
STARTED = "%started"
"""A member of that class."""
NESTED = "%nested"
"""The method that gives a new struct the structs inside it."""


def refer(use: Use, name: str) -> Free:
    return Free(f"{use}::{name}")
