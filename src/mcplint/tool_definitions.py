"""MCP402: judges tool definitions, given as plain JSON data, as clients do.

An error breaks the protocol. A warning is a form that the protocol allows, and that it advises
against or a widely used client refuses. The rule's page has the source for each client.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from mcplint.findings import Severity

Json = Mapping[str, Any]

_HEADER = "x-mcp-header"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_COMPILED_DIALECTS = re.compile(
    r"https?://json-schema\.org/draft(-0[67]|/2019-09|/2020-12)/schema#?"
)
_FOREIGN_SYNTAX = re.compile(
    r"\\[-^$\\.*+?()[\]{}|/\dbBcdDfknpPrsStuvwWx]|(\\.|\(\?P|\(\?[a-zA-Z]+\))", re.S
)
"""Its group is what a Unicode pattern of JavaScript cannot have. The rest skips sound escapes."""
_OBJECT = 'Give it a schema with "type": "object", even if it has no properties.'


class Defect(Struct, frozen=True):
    severity: Severity
    message: str
    advice: str
    """The same for every defect of one kind."""


def judge(tools: Iterable[Json]) -> Iterator[tuple[int, Defect]]:
    """Judge the whole definitions of one server. Each defect comes with its tool's index."""
    names: set[str] = set()
    for index, tool in enumerate(tools):
        name = tool.get("name")
        if isinstance(name, str):
            defects = [*judge_name(name, names)]
            names.add(name)
        else:
            name = f"number {index + 1}"
            defects = [Defect("error", f"Tool {name} has no name", "Give it a string as its name.")]
        defects += judge_input_schema(name, tool.get("inputSchema"))
        if isinstance(output := tool.get("outputSchema"), dict):
            defects += _judge_output_schema(name, output)
        yield from ((index, defect) for defect in defects)


def judge_name(name: str, taken: set[str]) -> Iterator[Defect]:
    """Judge a name beside the earlier ones of its server."""
    if name in taken:
        yield Defect("error", f"Two tools are named `{name}`", "Rename or remove one of them.")
    elif not re.fullmatch(r"[\w.-]{1,128}", name, re.A):
        message = f"The tool name `{name}` is outside the protocol's advice"
        yield Defect("warning", message, "Use 1 to 64 ASCII letters, digits, `_` and `-`.")
    elif "." in name or len(name) > 64:
        message = f"Claude Desktop refuses the tool name `{name}`"
        yield Defect("warning", message, "Leave out dots, and keep to 64 characters.")


def judge_input_schema(name: str, schema: object) -> Iterator[Defect]:
    """Judge a tool's `inputSchema`, which is None if it has none."""
    title = f"The inputSchema of tool `{name}`"
    if schema is None:
        yield Defect("error", f"Tool `{name}` has no inputSchema", _OBJECT)
    elif not isinstance(schema, dict) or schema.get("type") != "object":
        yield Defect("error", f"{title} does not describe an object", _OBJECT)
    elif invalid := [*_invalid(title, schema, lenient=True)]:
        yield from invalid
    else:
        if fault := _header_fault(schema):
            advice = "Give each a distinct header name, on a string, integer or boolean property."
            yield Defect("error", f"{title} has an {_HEADER} {fault}", advice)
        for client, form, advice in _refusals(schema):
            yield Defect("warning", f"{client} refuses tool `{name}`, as it has {form}", advice)


def _judge_output_schema(name: str, schema: Json) -> Iterator[Defect]:
    title = f"The outputSchema of tool `{name}`"
    if invalid := [*_invalid(title, schema, lenient=False)]:
        yield from invalid
    else:
        for form, advice in dict.fromkeys(_uncompilable(schema)):
            yield Defect("warning", f"{title} has {form}, which the TypeScript SDK refuses", advice)


def header_parameters(schema: object) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Give the properties that HTTP clients copy into headers, each with the keys leading to it."""
    pending: list[tuple[tuple[str, ...], object]] = [((), schema)]
    while pending:
        path, node = pending.pop()
        if isinstance(node, dict):
            if path and _HEADER in node:
                yield path, node
            if isinstance(properties := node.get("properties"), dict):
                pending += [((*path, key), value) for key, value in properties.items()]


def dialect_of(schema: Json) -> Any:
    """Give the validator class for a schema. The protocol's default is 2020-12."""
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for

    named = isinstance(schema.get("$schema"), str)
    try:
        return validator_for(schema, Draft202012Validator) if named else Draft202012Validator
    except ValueError:  # It is no URL.
        return Draft202012Validator


def _invalid(title: str, schema: Json, *, lenient: bool) -> Iterator[Defect]:
    """`lenient` is for schemas that clients pass on, and do not apply themselves."""
    from jsonschema import Draft4Validator, Draft7Validator

    if fault := schema_fault(schema, dialect_of(schema)):
        older = (Draft7Validator, Draft4Validator) if lenient and "$schema" not in schema else ()
        if any(not schema_fault(schema, dialect) for dialect in older):
            # Versions before 2025-11-25 name no default.
            message = f"{title} is valid only in a draft before 2020-12: {fault}"
            yield Defect("warning", message, "Write it in 2020-12, the protocol's default.")
        else:
            message = f"{title} is not valid JSON Schema: {fault}"
            yield Defect("error", message, "Mend the keyword that is named.")
    elif reference := _dangling_reference(schema):
        message = f"{title} refers to `{reference}`, which it does not have"
        yield Defect("error", message, "Put the definition under `$defs` of the same schema.")


@cache
def _schema_validator(dialect: Any) -> Any:
    """Give the validator of a dialect's schemas.

    The meta-schema of 2020-12 is seven documents, each of which would be looked up and applied at
    every node. Joined into one, they give the same verdicts in a fraction of the time.
    """
    from jsonschema import Draft202012Validator
    from jsonschema_specifications import REGISTRY

    whole = dialect.META_SCHEMA
    if dialect is Draft202012Validator:
        resolver = REGISTRY.resolver(whole["$id"])
        parts = [*(resolver.lookup(part["$ref"]).contents for part in whole["allOf"]), whole]
        whole = {"type": whole["type"]} | {
            key: {name: rule for part in parts for name, rule in part.get(key, {}).items()}
            for key in ("properties", "$defs")
        }
        text = json.dumps(whole).replace('"$dynamicRef": "#meta"', '"$ref": "#"')
        whole = json.loads(re.sub(r'"meta/[\w-]+#', '"#', text))
    return dialect(whole)


def schema_fault(schema: Json, dialect: Any) -> str:
    """Say where a schema breaks its dialect, if it does."""
    try:
        return _fault_in_text(json.dumps(schema), dialect)
    except RecursionError:
        return ""


@lru_cache(maxsize=4096)  # A schema comes again in each era, and with each call.
def _fault_in_text(text: str, dialect: Any) -> str:
    from jsonschema.exceptions import best_match

    # Without formats, since patterns have JavaScript's syntax and not Python's.
    error = best_match(_schema_validator(dialect).iter_errors(json.loads(text)))
    return f"at `{error.json_path.removeprefix('$.')}`, {error.message}" if error else ""


def _subschemas(schema: Json, dialect: Any) -> Iterator[Json]:
    """Go through a valid schema and every schema in it."""
    from referencing.jsonschema import specification_with

    specification = specification_with(dialect.ID_OF(dialect.META_SCHEMA))
    pending: list[Any] = [schema]
    while pending:
        if isinstance(node := pending.pop(), dict):
            yield node
            pending += specification.subresources_of(node)


def _dangling_reference(schema: Json) -> str:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    nodes = list(_subschemas(schema, dialect_of(schema)))
    if any("$id" in node for node in nodes[1:]):  # A pointer may then start from there.
        return ""
    registry: Registry[Any] = Registry()
    resolver = registry.resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in (str(node.get("$ref")) for node in nodes):
        try:
            if reference.startswith("#/"):
                resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            return reference
    return ""


def _header_fault(schema: Json) -> str:
    marked = [node for _, node in header_parameters(schema)]
    names = [node[_HEADER] for node in marked]
    if len(marked) < sum(_HEADER in node for node in _subschemas(schema, dialect_of(schema))):
        return "that `properties` alone do not lead to"
    if not all(isinstance(name, str) and _HEADER_NAME.fullmatch(name) for name in names):
        return "that is no header name"
    if len({name.lower() for name in names}) < len(names):
        return "twice"
    if any(node.get("type") not in ("string", "integer", "boolean") for node in marked):
        return "on a type that no header carries"
    return ""


def _refusals(schema: Json) -> Iterator[tuple[str, str, str]]:
    """Give a client, the form that it refuses, and what to write instead."""
    if keyword := next((key for key in ("oneOf", "anyOf", "allOf") if key in schema), None):
        yield "Claude", f"`{keyword}` at the top", "List every argument under `properties`."
    for key, value in schema.get("properties", {}).items():
        if not re.fullmatch(r"[\w.-]{1,64}", key, re.A):
            advice = "Name arguments with 1 to 64 ASCII letters, digits, `_`, `-` and `.`."
            yield "Claude", f"an argument named `{key}`", advice
        if isinstance(value, bool):
            form = f"a boolean as the schema of `{key}`"
            yield "Version 1 of the TypeScript SDK", form, "Write `{}` for any value."
    inline = {key: value for key, value in schema.items() if key not in ("$defs", "definitions")}
    nodes = _subschemas(inline, dialect_of(schema))
    if any(node.get("type") == "array" and "items" not in node for node in nodes):
        yield "VS Code", "an array without `items`", "Give each array `items`, if only `{}`."


def _uncompilable(schema: Json) -> Iterator[tuple[str, str]]:
    """Give the forms that Ajv, which applies an `outputSchema`, refuses, and what to write."""
    if "$schema" in schema and not _COMPILED_DIALECTS.fullmatch(str(schema["$schema"])):
        yield f"the dialect {schema['$schema']}", "Write it in 2020-12, the protocol's default."
    for node in _subschemas(schema, dialect_of(schema)):
        if "nullable" in node and "type" not in node:
            yield "`nullable` without `type`", 'Allow the type "null" instead.'
        for piece in filter(None, _FOREIGN_SYNTAX.findall(node.get("pattern", ""))):
            yield f"`{piece}` in a pattern", "Use JavaScript's syntax, with no needless escape."
