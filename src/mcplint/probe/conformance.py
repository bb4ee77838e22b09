"""Holds a server's messages to the wire types of the negotiated version, from `mcp-types`.

Those types are made for a lenient client, so they are applied strictly here: nothing is converted,
and an optional field may be absent but not null. TypeScript clients refuse both.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from mcp_types import methods
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS
from pydantic import BaseModel, RootModel, ValidationError

from mcplint.probe.protocol import MODERN, Json, record

_SHOWN = 4
_BASE64 = re.compile(r"[A-Za-z0-9+/\s]*+[=\s]*+")
_UNASKED = {
    "notifications/progress": ("", "Send it only with a progressToken that the request gave."),
    "notifications/message": (MODERN, "Send it only for a request that sets a logLevel in _meta."),
}
"""What a client must ask for, and from which version. The probe asks for none of it."""


def result_faults(method: str, version: str, result: Json) -> str:
    """Say where a result breaks its type, if it does."""
    wire_type: Any = methods.SERVER_RESULTS.get((method, version))
    if wire_type is None:
        return ""
    # The second member of a union is the request for input, which has no field that it needs.
    kinds = dict(
        zip(("complete", "input_required"), get_args(wire_type) or [wire_type], strict=False)
    )
    kind = result.get("resultType", "complete") if version >= MODERN else "complete"
    if not isinstance(kind, str) or kind not in kinds:
        return f"`resultType` is not {' or '.join(kinds)}"
    return _faults(kinds[kind], result) or ", and ".join(_unencoded(result.get("content")))


def _unencoded(content: object) -> Iterator[str]:
    """The types take any text where the schema asks for base64."""
    for index, block in enumerate(map(record, content if isinstance(content, list) else [])):
        is_media = block.get("type") in ("image", "audio")
        data = block.get("data") if is_media else record(block.get("resource")).get("blob")
        if isinstance(data, str) and not _BASE64.fullmatch(data):
            yield f"the data of `content[{index}]` is not base64"


def tool_faults(version: str, tool: Json) -> str:
    """Say where one listed tool breaks its type, if it does."""
    page: Any = methods.SERVER_RESULTS.get(("tools/list", version))
    return _faults(get_args(page.model_fields["tools"].annotation)[0], tool) if page else ""


def message_fault(message: Json, version: str, capabilities: Json) -> tuple[str, str] | None:
    """Judge a server's request or notification. Give what is wrong, and advice."""
    method, is_request = message["method"], message.get("id") is not None
    kind = "request" if is_request else "notification"
    table = methods.SERVER_REQUESTS if is_request else methods.SERVER_NOTIFICATIONS
    if version not in KNOWN_PROTOCOL_VERSIONS:
        return None
    if (method, version) not in table:
        advice = _advise_on_unknown(method, version, list(table), capabilities)
        return (f"Protocol {version} has no server {kind} {method}", advice) if advice else None
    if method in _UNASKED and version >= _UNASKED[method][0]:
        return f"Nobody asked for {method}", _UNASKED[method][1]
    if faults := _faults(table[method, version], message):
        advice = "Send the fields that the schema has, and leave out those that are null."
        return f"The {kind} {method} breaks protocol {version}, as {faults}", advice
    return None


def _advise_on_unknown(
    method: str, version: str, known: list[tuple[str, str]], capabilities: Json
) -> str:
    """Give no advice for what may belong to an extension that the server declares."""
    if any(name == method for name, _ in known):
        return "Send it only when the negotiated version has it."
    stems = {_stem(name): name for name, its_version in known if its_version == version}
    extended = any(capabilities.get(key) for key in ("extensions", "experimental"))
    # `mcp-types` leaves out the tasks of 2025-11-25.
    extended |= "tasks" in capabilities and "tasks/" in method
    if near := get_close_matches(_stem(method[:100]), stems, 1, 1.0 if extended else 0.7):
        return f"Did you mean {stems[near[0]]}?"
    return "" if extended else "Send only what the protocol defines; logs belong on stderr."


def _stem(method: str) -> str:
    """The shared prefix would make every name look like every other."""
    return re.sub(r"^notifications?/|[\W_]", "", method.lower())


def _faults(model: type[BaseModel], data: Json) -> str:
    try:
        # JSON has one kind of number, so 1.0 is an integer.
        text = json.dumps(json.loads(json.dumps(data), parse_float=_number))
        parsed = model.model_validate_json(text, strict=True, by_name=False)
        faults = [f"`{_spelled(path)}` is null" for path in _nulls(parsed, ())]
    except ValidationError as error:
        faults = _described(error, data)
    except RecursionError:
        faults = ["it is nested too deeply"]
    return ", and ".join(list(dict.fromkeys(faults))[:_SHOWN])


def _number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def _nulls(value: object, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    if isinstance(value, RootModel):
        yield from _nulls(value.root, path)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _nulls(item, (*path, index))
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            here, item = (*path, field.alias or name), getattr(value, name)
            takes_null = field.is_required() or Any in (
                field.annotation,
                *get_args(field.annotation),
            )
            if item is None and name in value.model_fields_set and not takes_null:
                yield here
            yield from _nulls(item, here)


def _described(error: ValidationError, data: Json) -> list[str]:
    """A union fails once for each member, so keep to the member whose tag the data has."""
    details = error.errors()
    others = {d["loc"][:-1] for d in details if d["type"] == "literal_error"}
    meant = [d for d in details if not any(d["loc"][: len(other)] == other for other in others)]
    faults: dict[str, str] = {}
    for detail in meant or [d for d in details if d["type"] == "literal_error"]:
        path = _in_data(detail["loc"], data)
        if detail["type"] == "missing":
            path, fault = [*path, detail["loc"][-1]], "is missing"
        elif detail["type"] == "literal_error":
            fault = "has a value that the schema does not allow"
        else:
            fault = detail["msg"].removeprefix("Input ")
        faults.setdefault(_spelled(path), fault)
    return [f"`{path}` {fault}" if path else fault for path, fault in faults.items()]


def _in_data(location: Sequence[str | int], data: Any) -> list[str | int]:
    """Leave the names of a union's members out of a location."""
    path = []
    for step in location:
        if step in data if isinstance(data, dict) else isinstance(step, int):
            path.append(step)
            data = data[step]
    return path


def _spelled(path: Sequence[str | int]) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path).removeprefix(".")
