"""A hand-written server with one chosen flaw. Names with `modern` speak 2026-07-28 only.

`python flawed.py FLAW` serves stdio. `Handler` serves every flaw over HTTP, at /FLAW.
"""

import json
import sys
import uuid
from http.server import BaseHTTPRequestHandler

MODERN = "2026-07-28"
ABSENT = object()
OBJECT = {"type": "object"}
TOOL = {"name": "work", "inputSchema": OBJECT}
STRUCTURED = {"tools/call": {"structuredContent": {}}}
COMPLETE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


def tool(**fields):
    return {"tools/list": {"tools": [present(TOOL | fields)]}}


def argument(schema):
    return tool(inputSchema=OBJECT | {"properties": {"a": schema}})


def output(schema, value, **more):
    listed = tool(outputSchema=OBJECT | {"properties": {"a": schema}} | more)
    return listed | {"tools/call": {"structuredContent": {"a": value}}}


def image(data):
    return {"tools/call": {"content": [{"type": "image", "mimeType": "image/png", "data": data}]}}


def present(fields):
    return {key: value for key, value in fields.items() if value is not ABSENT}


# For each flaw, the fields that change in the results of methods.
CHANGES = {
    "no-info": {"initialize": {"serverInfo": ABSENT}},
    "no-capabilities": {"initialize": {"capabilities": ABSENT}},
    "number-version": {"initialize": {"serverInfo": {"name": "flawed", "version": 1}}},
    "no-such-version": {"initialize": {"protocolVersion": "1.0"}},
    "oldest": {"initialize": {"protocolVersion": "2024-11-05"}},
    "extension": {"initialize": {"capabilities": {"tools": {}, "experimental": {"skills": {}}}}},
    "no-tools": {"tools/list": {"tools": ABSENT}},
    "null-cursor": {"tools/list": {"nextCursor": None}},
    "endless": {"tools/list": {"nextCursor": ""}},
    "twins": {"tools/list": {"tools": [TOOL, TOOL]}},
    "no-schema": tool(inputSchema=ABSENT),
    "null-description": tool(description=None),
    "list-schema": tool(inputSchema={"type": "array"}),
    "untyped-output": tool(outputSchema={}) | STRUCTURED,
    "dangling-output": output({"$ref": "#/$defs/a"}, 1),
    "old-dialect": output({}, 1, **{"$schema": "http://json-schema.org/draft-04/schema#"}),
    "bare-nullable": output({"nullable": True}, 1),
    "python-pattern": output({"pattern": "(?P<all>a)"}, "a"),
    "needless-escape": output({"pattern": r"\_"}, "_"),
    "sound-pattern": output({"pattern": r"^[\w\-]\.\(?P\\_$"}, r"a.P\_"),
    "local-time": output({"format": "date-time", "type": "string"}, "2025-01-02T10:00:00"),
    "loose-time": output({"format": "date-time", "type": "string"}, "2025-01-02 10:00:00+01"),
    "relative-uri": output({"format": "uri", "type": "string"}, "notes/1"),
    "data-url": image("data:image/png;base64,AAAA"),
    "wrapped-image": image("AAAA\nAA==\n"),
    "undeclared": {"initialize": {"capabilities": {}}},
    "unstructured": tool(outputSchema=OBJECT),
    "boolean-schema": argument(True),
    "bare-array": argument({"type": "array"}),
    "text-content": {"tools/call": {"content": "ok"}},
    "no-text": {"tools/call": {"content": [{"type": "text"}]}},
    "text-flag": {"tools/call": {"isError": "false"}},
    "null-structure": {"tools/call": {"structuredContent": None}},
    "null-inside": {"tools/call": {"structuredContent": {"a": None}, "more": None}},
    "modern-boast": {"server/discover": {"supportedVersions": [MODERN, "2025-11-25"]}},
    "modern-bare": {"tools/list": dict.fromkeys(COMPLETE, ABSENT)},
    "modern-text-content": {"tools/call": {"content": "ok"}},
    "modern-bad-header": argument({"type": "number", "x-mcp-header": "A"}),
}
MEMBERS = {"extra-member": {"took": 1}, "null-error": {"error": None}}
NOTIFICATIONS = {
    "extension": ("notifications/skills/list_changed", {}),
    "log": ("notifications/message", {"level": "info", "data": "listing"}),
    "modern-log": ("notifications/message", {"level": "info", "data": "listing"}),
    "no-such-level": ("notifications/message", {"level": "loud", "data": "listing"}),
    "progress": ("notifications/progress", {"progressToken": "mine", "progress": 1}),
}


def messages(flaw, request):
    """Give what the server sends for a request."""
    method, params = request["method"], request.get("params", {})
    if flaw == "falsy-id" and not request["id"]:
        return
    modern = "modern" in flaw or ("dual" in flaw and MODERN in str(params))
    results = {"tools/list": {"tools": [TOOL]}, "tools/call": {"content": []}}
    if modern:
        results["server/discover"] = {"supportedVersions": [MODERN], "capabilities": {"tools": {}}}
    else:
        results["ping"] = {}
        results["initialize"] = {
            "protocolVersion": params.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "flawed", "version": "1"},
        }
    if flaw == "empty-cursor" and "cursor" not in params:
        results["tools/list"] = {"tools": [], "nextCursor": ""}
    result = None if flaw == "needs-params" and "params" not in request else results.get(method)
    if result is not None:
        changes = CHANGES.get(flaw if modern else flaw.removeprefix("dual-"), {}).get(method, {})
        result = present(result | (COMPLETE if modern else {}) | changes)
    if flaw == "modern-again" and method == "tools/call" and "requestState" not in params:
        result = {"resultType": "input_required", "requestState": "half way"}
    if method == "tools/list" and flaw in NOTIFICATIONS:
        name, fields = NOTIFICATIONS[flaw]
        yield {"jsonrpc": "2.0", "method": name, "params": fields}
    number = 99 if flaw == "wrong-id" and method == "initialize" else request["id"]
    if result is None or (flaw == "list-error" and method == "tools/list"):
        yield {"jsonrpc": "2.0", "id": number, "error": {"code": -32601, "message": "not here"}}
    else:
        yield {"jsonrpc": "2.0", "id": number, "result": result, **MEMBERS.get(flaw, {})}


class Handler(BaseHTTPRequestHandler):
    held = {}
    """The messages that a stream left for its resumption, by the id of its last event."""
    sessions = set()

    def answer(self, status, body="", kind="text/plain", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def stream(self, sent, **headers):
        events = "".join(f"data: {json.dumps(message)}\r\n\r\n" for message in sent)
        self.answer(200, f": a comment\n\n{events}", "text/event-stream", **headers)

    def do_GET(self):
        if last := self.headers["Last-Event-ID"]:
            return self.stream(self.held.pop(last))
        self.answer(404 if "no-get" in self.path else 405)

    def do_POST(self):
        self.serve(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def serve(self, request):
        flaw = self.path.split("/")[1].partition("?")[0]
        method, headers = request.get("method"), {}
        if "id" not in request or not method:
            return self.answer({"ok-notice": 200, "no-notice": 400}.get(flaw, 202))
        if flaw in ("crash", "shrug") and method == "server/discover":
            return self.answer(500 if flaw == "crash" else 204)
        if method == "initialize":
            if flaw == "one-session" and self.path in self.sessions:
                return self.answer(400)
            headers = {"Mcp_Session_Id": uuid.uuid4().hex}
            self.sessions.add(self.path)
        elif flaw == "forgetful" and method == "tools/list":
            return self.answer(404)
        sent = list(messages(flaw, request))
        if flaw == "resumed" and method.startswith("tools/"):
            self.held[last := uuid.uuid4().hex] = sent
            self.answer(200, f"id: {last}\nretry: 20\ndata:\n\n", "text/event-stream")
        elif flaw == "cut-short" and method == "tools/list":
            self.stream([])
        elif flaw == "streams" or len(sent) > 1:
            self.stream(sent, **headers)
        else:
            body = repr(sent[0]) if flaw == "not-json" else json.dumps(sent[0])
            self.answer(
                200, body, "text/plain" if flaw == "plain" else "application/json", **headers
            )

    def log_message(self, *args):
        pass


def serve_stdio(flaw):
    if flaw == "banner":
        print("Starting up", flush=True)
    for line in sys.stdin.buffer:
        try:
            request = json.loads(line.decode(errors="replace"))
        except ValueError:
            continue
        for message in messages(flaw, request) if {"id", "method"} <= request.keys() else ():
            print(json.dumps(message), flush=flaw != "no-flush")


if __name__ == "__main__":
    serve_stdio(sys.argv[1])
