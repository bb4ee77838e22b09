"""Calls that cannot give nil, that end the process on an error, or that act only once."""

from __future__ import annotations

from mcplint.analysis.domain.values import Choice, Scope, Typed, Unknown
from mcplint.analysis.runtime.plugin import PluginCall
from mcplint.ir.nodes import Type

_NEVER_NIL = Type("record", never_null=True)


def never_nil(call: PluginCall) -> None:
    if type(call.result) is Unknown and call.result.is_named:
        call.result.type = Typed(_NEVER_NIL, Scope({}, None, call.site[0], 0))


def exit_unless(call: PluginCall) -> None:
    """Go on only where the result of the row is true."""
    # With an owner, the exit gets a path of its own in a handler too.
    ends = Unknown("%nil"), Unknown("os.Exit", owner=call.new_record())
    ways = zip(ends, call.test(call.result), strict=True)
    call.call(Choice([(end, guard) for end, guard in ways if guard is not None]), [])


def once(call: PluginCall) -> None:
    if call.test(call.select("self?.done"))[1] is not None:
        call.call(call.select("0") or Unknown(), [])
