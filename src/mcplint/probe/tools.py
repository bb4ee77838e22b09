"""Chooses the tool calls, and holds their arguments and results to the tools' schemas."""

from __future__ import annotations

import re
from difflib import get_close_matches
from functools import partial
from typing import Any

from jsonschema import FormatChecker, SchemaError
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, Schema

from mcplint.errors import UserError
from mcplint.probe.journal import Journal
from mcplint.probe.plan import Call, Plan
from mcplint.probe.protocol import Json, describe_error, record
from mcplint.probe.samples import sample
from mcplint.tool_definitions import dialect_of, schema_fault

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d(\.\d+)?(z|[+-]\d\d(:?\d\d)?)"
_FORMATS = {
    "date": _DATE,
    "time": _TIME,
    "date-time": rf"{_DATE}[t\s]{_TIME}",
    "email": r"[^@\s]+@[^@\s]+\.[^@\s]+",
    "uri": r"[a-z][a-z\d+.-]*:[!-~]*",
    "uuid": r"(urn:uuid:)?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",
}
"""The least that the TypeScript clients ask of a result's text. jsonschema's own checks follow the
RFCs, and would fault results that every client takes."""


def choose_calls(tools: dict[str, Json], plan: Plan, journal: Journal) -> list[Call]:
    """Give the calls to make. Raises `UserError` for a bad one, before any has had an effect."""
    for call in () if plan.send_invalid else plan.calls:
        if call.name not in tools:
            near = get_close_matches(call.name, tools, 1)
            hint = f"did you mean {near[0]}?" if near else f"it has {', '.join(tools) or 'none'}"
            raise UserError(f"the server has no tool {call.name!r}; {journal.quote(hint)}")
        if fault := _breach(call.arguments, tools[call.name], "inputSchema", journal):
            raise UserError(f"call of {call.name}: {fault} (--send-invalid sends it anyway)")
    calls = list(plan.calls)
    named = {call.name for call in calls}
    for name, tool in tools.items() if plan.call_read_only else ():
        needs_task = record(tool.get("execution")).get("taskSupport") == "required"
        if is_read_only(tool) and not needs_task and name not in named:
            arguments = record(sample(record(tool.get("inputSchema"))))
            if fault := _breach(arguments, tool, "inputSchema", journal):
                journal.note(f"Could not make arguments for {name}: {fault}")
            else:
                calls.append(Call(name, arguments))
    return calls


def is_read_only(tool: Json) -> bool:
    return record(tool.get("annotations")).get("readOnlyHint") is True


def check_result(call: Call, tool: Json, reply: Json, journal: Journal) -> None:
    result = record(reply.get("result"))
    retry = "Check the arguments and what the tool needs; --debug shows the server's stderr."
    if "error" in reply:
        journal.add(
            "MCP508",
            f"Tool {call.name} failed with {describe_error(reply)}",
            retry,
            severity="warning",
        )
    elif result.get("isError") is True:
        content = result.get("content")
        blocks = map(record, content if isinstance(content, list) else [])
        text = " ".join(str(block["text"]) for block in blocks if "text" in block)
        journal.add(
            "MCP508",
            f"Tool {call.name} reported an error: {text or 'no text'}",
            retry,
            severity="warning",
        )
    elif result.get("resultType", "complete") != "complete":
        journal.note(f"Tool {call.name} did not finish: it answered {result['resultType']}.")
    elif isinstance(tool.get("outputSchema"), dict):
        advice = "Return structuredContent that fits the outputSchema, or mend the schema."
        if "structuredContent" not in result:
            message = f"Tool {call.name} has an outputSchema and returned no structuredContent"
            journal.add("MCP507", message, advice)
        elif fault := _breach(result["structuredContent"], tool, "outputSchema", journal):
            journal.add("MCP507", f"In the result of tool {call.name}, {fault}", advice)


def _format_checker() -> FormatChecker:
    def fits(pattern: str, value: object) -> bool:
        return not isinstance(value, str) or bool(re.fullmatch(pattern, value, re.I))

    checker = FormatChecker(())
    for name, pattern in _FORMATS.items():
        checker.checks(name)(partial(fits, pattern))
    return checker


def _breach(value: Any, tool: Json, key: str, journal: Journal) -> str | None:
    """Name the part of a value that breaks one of a tool's schemas, and the rule."""
    schema, title = record(tool.get(key)), f"The {key} of {tool['name']}"

    def accept_anything(uri: str) -> Resource[Schema]:
        journal.note(f"{title} refers to {uri}, which was not fetched.")
        return DRAFT202012.create_resource(True)

    try:
        dialect = dialect_of(schema)
        if fault := schema_fault(schema, dialect):
            raise SchemaError(fault)
        registry: Registry[Schema] = Registry(retrieve=accept_anything)  # type: ignore[call-arg]
        formats = _format_checker() if key == "outputSchema" else None
        validator = dialect(schema, registry=registry, format_checker=formats)
        error = best_match(validator.iter_errors(value))
    except (SchemaError, Unresolvable, UnknownType, re.error, RecursionError, TypeError) as cause:
        journal.note(f"{title} could not be applied: {getattr(cause, 'message', cause)}")
        return None
    if error is None:
        return None
    path = error.json_path.removeprefix("$").removeprefix(".")
    noun = "argument" if key == "inputSchema" else "field"
    where = f"{noun} `{path}`" if path else "the object"
    return f"{where} breaks `{error.validator}` of the {key}: {journal.quote(error.message)}"
