"""JSON-RPC's envelope, and how a client opens a connection in each version of MCP."""

from __future__ import annotations

import json
from typing import Any

from mcplint import __version__

Json = dict[str, Any]

MODERN = "2026-07-28"
"""The first version that has `server/discover` in place of `initialize`."""
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
DISCOVER = "server/discover"
INITIALIZED = "notifications/initialized"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
METHOD_NOT_FOUND = -32601
MAX_MESSAGE = 32 * 1024 * 1024

_CLIENT = {"name": "mcplint", "version": __version__}
_UNSUPPORTED_VERSION = -32022
_ERRORS = {
    -32700: "parse error",
    -32600: "invalid request",
    METHOD_NOT_FOUND: "method not found",
    -32602: "invalid params",
    -32603: "internal error",
    -32002: "resource not found",
    -32020: "header mismatch",
    -32021: "missing required client capability",
    _UNSUPPORTED_VERSION: "unsupported protocol version",
    -32042: "URL elicitation required",
}


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


DECODER = json.JSONDecoder(parse_constant=_refuse)


def record(value: object) -> Json:
    """Give what a server sent where an object belongs, or an empty one."""
    return value if isinstance(value, dict) else {}


def opening(version: str) -> str:
    """Give the method of a version's first request."""
    return DISCOVER if version >= MODERN else "initialize"


def request(number: int, method: str, params: Json, version: str) -> Json:
    if version >= MODERN:
        meta = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": _CLIENT}
        params = {**params, "_meta": {f"io.modelcontextprotocol/{k}": v for k, v in meta.items()}}
    elif method == "initialize":
        params = {"protocolVersion": version, "capabilities": {}, "clientInfo": _CLIENT}
    # Clients leave empty parameters out, which a server has to bear.
    return {"jsonrpc": "2.0", "id": number, "method": method} | (
        {"params": params} if params else {}
    )


def agreed_version(reply: Json, asked: str) -> str | None:
    """Give the version that an answer to `server/discover` or `initialize` settles on."""
    result = record(reply.get("result"))
    if asked >= MODERN:
        supported = result.get("supportedVersions")
        return asked if isinstance(supported, list) and asked in supported else None
    version = result.get("protocolVersion")
    return version if isinstance(version, str) and version else None


def fallback_version(reply: Json) -> str | None:
    """Give the version to `initialize` with after `server/discover` failed, if one is shared."""
    error = record(reply.get("error"))
    supported = record(error.get("data")).get("supported")
    if error.get("code") == _UNSUPPORTED_VERSION and isinstance(supported, list):
        return next((version for version in LEGACY if version in supported), None)
    return LEGACY[0]


def describe_error(reply: Json) -> str:
    error = record(reply.get("error"))
    code = error.get("code")
    name = f" ({_ERRORS[code]})" if isinstance(code, int) and code in _ERRORS else ""
    supported = record(error.get("data")).get("supported")
    offer = f"; it supports {supported}" if supported else ""
    return f"error {code}{name}: {error.get('message', '')}{offer}"


def describe_refusal(reply: Json) -> str:
    """Say why `agreed_version` found none."""
    return describe_error(reply) if "error" in reply else "a result with no usable protocol version"


def envelope_fault(message: Json) -> str | None:
    """Say what keeps an object from being a JSON-RPC 2.0 message."""
    if message.get("jsonrpc") != "2.0":
        return 'it lacks "jsonrpc": "2.0"'
    if type(message.get("id")) not in (int, str, type(None)):
        return "its id is neither a string nor an integer"
    members = {"method", "params"} if "method" in message else {"result", "error"}
    if others := sorted(message.keys() - {"jsonrpc", "id", *members}):
        return f"it has `{others[0]}` beside its {'method' if 'method' in message else 'outcome'}"
    if "method" in message:
        return None if isinstance(message["method"], str) else "its method is not a string"
    if ("result" in message) == ("error" in message):
        return "a response needs either a result or an error"
    if "result" in message:
        return None if isinstance(message["result"], dict) else "its result is not an object"
    error = record(message["error"])
    if type(error.get("code")) is int and isinstance(error.get("message"), str):
        return None
    return "its error lacks an integer code or a message"
