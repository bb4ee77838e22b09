"""MCP402's judgement of tool definitions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from jsonschema_specifications import REGISTRY

from mcplint.tool_definitions import judge, schema_fault

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
PAIR = {"type": "array", "items": [{"type": "string"}, {"type": "number"}]}


def tool(name="work", more=None, **properties):
    return {
        "name": name,
        "inputSchema": {"type": "object", "properties": properties, **(more or {})},
    }


@pytest.mark.parametrize(
    ("definition", "severity", "words"),
    [
        ({"inputSchema": {"type": "object"}}, "error", "has no name"),
        (tool(a={"type": "str"}), "error", "at `properties.a.type`"),
        (tool(a={"type": "string", "required": True}), "error", "not valid JSON Schema"),
        (tool(a={"$ref": "#/$defs/a"}), "error", "#/$defs/a"),
        (tool(a={"items": {"type": "string", "x-mcp-header": "A"}}), "error", "do not lead to"),
        (tool(a={"type": "string", "x-mcp-header": "A B"}), "error", "no header name"),
        (tool(a=PAIR), "warning", "draft before 2020-12"),
        (tool("my tool"), "warning", "protocol's advice"),
        (tool("files.read"), "warning", "Claude Desktop"),
        (tool(more={"anyOf": [{"required": ["a"]}]}), "warning", "Claude refuses"),
        (tool(**{"ids[]": {}}), "warning", "ids[]"),
        (tool(a={"anyOf": [{"type": "array"}]}), "warning", "VS Code"),
    ],
)
def test_defects(definition, severity, words):
    ((_, defect),) = judge([definition])
    assert (defect.severity, words in defect.message) == (severity, True), defect


@pytest.mark.parametrize(
    "definition",
    [
        tool(a=PAIR, more={"$schema": DRAFT_7}),
        tool(a={"type": "string", "pattern": r"^\p{L}+(?<rest>.*)$"}),
        tool(a={"$ref": "#/$defs/a"}, b={"$ref": "#"}, more={"$defs": {"a": {}}}),
        tool(a={"default": {"type": "array", "$ref": "#/none"}, "anyOf": [{"type": "null"}]}),
        tool(a={"type": "array", "items": {}}, b={"type": "integer", "x-mcp-header": "B"}),
    ],
)
def test_near_misses(definition):
    assert list(judge([definition])) == []


KEYS = st.sampled_from(
    [
        "type",
        "properties",
        "items",
        "$ref",
        "$schema",
        "$id",
        "$defs",
        "anyOf",
        "x-mcp-header",
        "not",
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "object", "array", "#/a/0", "#/type/x", "http://[", DRAFT_7]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_json_gets_a_verdict(schema):
    definition = {
        "name": "work",
        "inputSchema": schema | {"type": "object"},
        "outputSchema": schema,
    }
    assert all(index == 0 and defect.advice for index, defect in judge([definition]))


def test_the_joined_meta_schema_judges_as_the_published_one():
    published = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    parts = [REGISTRY.contents(uri) for uri in REGISTRY if "2020-12" in uri]
    for keyword in {keyword for part in parts for keyword in part["properties"]}:
        for value in ("string", "a#b", -1, True, ["a"], [{}], {"a": {"type": 1}}, {"a": ["b"]}):
            schema = {"not": {keyword: value}}
            assert published.is_valid(schema) != bool(schema_fault(schema, Draft202012Validator))
