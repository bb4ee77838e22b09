"""Signing in, at issuers on the loopback interface."""

import base64
import hashlib
import json
import subprocess
import sys
import time
from urllib.parse import parse_qsl, urlencode
from urllib.request import urlopen

import anyio
import pytest
from probe_servers import only, serving
from programs import flawed
from sdk_servers import web_server

from mcplint.probe import Call, Plan, SignIn, Target, probe
from mcplint.probe.http import sign_in

BROWSER = SignIn(browser=True)
MACHINE = SignIn(client_id="robot", client_secret="hush-secret")
VISIT = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).read())"


class Issuer(flawed.Handler):
    """A server that is its own issuer. A token names its scopes after a colon."""

    fault = ""
    authorized = []

    def send_json(self, status, **fields):
        self.answer(status, json.dumps(fields), "application/json")

    def do_GET(self):
        origin, fault = f"http://{self.headers['Host']}", self.fault
        path, _, query = self.path.partition("?")
        if "oauth-protected-resource" in path and fault != "no-metadata":
            resource = f"{origin}/other" if fault == "resource" else f"{origin}/dual"
            fields = {"authorization_servers": [origin], "scopes_supported": ["read"]}
            self.send_json(200, resource=resource, **fields)
        elif "oauth-authorization-server" in path and fault != "no-metadata":
            self.send_json(
                200,
                issuer=f"{origin}/other" if fault == "issuer" else origin,
                authorization_endpoint=f"{origin}/authorize",
                token_endpoint=f"{origin}/token",
                registration_endpoint=None if fault == "closed" else f"{origin}/register",
                code_challenge_methods_supported=["plain" if fault == "pkce" else "S256"],
            )
        elif path == "/authorize":
            self.authorized.append(asked := dict(parse_qsl(query)))
            time.sleep(2.5 if fault == "slow-user" else 0)
            outcome = {"error": fault} if fault == "access_denied" else {"code": "hush-code"}
            back = urlencode({"state": asked["state"], **outcome})
            self.answer(302, Location=f"{asked['redirect_uri']}?{back}")
        else:
            self.answer(404 if "well-known" in path else 405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/register":
            return self.send_json(201, client_id="registered")
        if self.path == "/token":
            return self.issue(dict(parse_qsl(body)))
        token, request = self.headers["Authorization"] or "", json.loads(body)
        if not token.startswith("Bearer hush-token:") or self.fault == "audience":
            where = f"http://{self.headers['Host']}/.well-known/oauth-protected-resource"
            return self.answer(401, WWW_Authenticate=f'Bearer resource_metadata="{where}"')
        if request.get("method") == "tools/call" and "write" not in token:
            challenge = 'Bearer error="insufficient_scope", scope="write"'
            return self.answer(403, WWW_Authenticate=challenge)
        if self.fault == "echo" and request.get("method") == "tools/list":
            return self.send_json(500, id=request["id"], error={"code": 1, "message": token})
        self.serve(request)

    def issue(self, form):
        if self.fault.startswith(("invalid_", "unauthorized_")):
            return self.send_json(400, error=self.fault, error_description=str(form))
        if form["grant_type"] == "authorization_code":
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            form = self.authorized[-1]
            assert base64.urlsafe_b64encode(digest).decode()[:-1] == form["code_challenge"]
        else:
            assert base64.b64decode(self.headers["Authorization"][6:]) == b"robot:hush-secret"
        assert form["resource"].endswith("/dual")
        token = "hush-token:" + form["scope"].replace(" ", "+")
        self.send_json(200, access_token=token, token_type="Bearer")


@pytest.fixture
def url(monkeypatch):
    async def visit(address):
        await anyio.to_thread.run_sync(lambda: urlopen(address).close(), abandon_on_cancel=True)

    monkeypatch.setattr(sign_in, "_open_browser", visit)
    monkeypatch.setattr(Issuer, "authorized", [])
    with serving(Issuer) as address:
        yield f"http://{address}/dual"


def browser(folder):
    """Give a value of BROWSER for one that consents at once, and writes to its stdout."""
    (folder / "browser.py").write_text(VISIT)
    return f'"{sys.executable}" "{(folder / "browser.py").as_posix()}" %s'


@pytest.mark.parametrize("name", ["fastmcp4", "typescript1"])
def test_the_issuers_of_the_sdks(workspace, name):
    with web_server(name, workspace.root) as origin:
        options = ["probe", "--output-format", "json", "--url", f"{origin}/mcp"]
        assert workspace.run(*options).returncode == 1
        result = workspace.run(*options, "--login", BROWSER=browser(workspace.root))
    assert (result.returncode, json.loads(result.stdout)["findings"]) == (0, [])
    assert f"To sign in, open {origin}/authorize" in result.stderr


def test_client_credentials(workspace, url):
    options = ["--client-id", "robot", "--scope", "read write", "--call", "work", "--debug"]
    result = workspace.run("probe", "--url", url, *options, MCPLINT_CLIENT_SECRET="hush-secret")
    assert (result.returncode, "Signed in at" in result.stdout) == (0, True)
    assert "hush" not in result.stdout + result.stderr


def test_client_credentials_at_a_real_issuer(tmp_path):
    with web_server("oidc", tmp_path) as origin:

        def attempt(secret="hush +:%secret", scopes=None):
            options = SignIn(client_id="robot", client_secret=secret, scopes=scopes)
            return probe(Target(url=f"{origin}/mcp"), Plan(sign_in=options))

        report = attempt()
        assert (report.findings, f"Signed in at {origin}/realm." in report.notes) == ([], True)
        assert "MCPLINT_CLIENT_SECRET" in only(attempt(secret="wrong"), "MCP510").advice
        assert "needs the scopes read" in only(attempt(scopes=("write",)), "MCP510").message


def test_a_registered_client_steps_up(url):
    plan = Plan(calls=(Call("work"),), sign_in=SignIn(browser=True, client_id="known"))
    assert probe(Target(url=url), plan).findings == []
    asked = [(each["client_id"], each["scope"]) for each in Issuer.authorized]
    assert asked == [("known", "read"), ("known", "read write")]


def test_the_wait_for_the_user_is_outside_the_timeout(url, monkeypatch):
    monkeypatch.setattr(Issuer, "fault", "slow-user")
    assert probe(Target(url=url), Plan(timeout=2, sign_in=BROWSER)).findings == []


@pytest.mark.parametrize(
    ("fault", "options", "step", "words"),
    [
        ("no-metadata", BROWSER, "discovery", "--header"),
        ("resource", BROWSER, "discovery", "different resource than http"),
        ("issuer", MACHINE, "discovery", "different issuer"),
        ("closed", BROWSER, "registration", "--client-id"),
        ("pkce", BROWSER, "authorization", "S256"),
        ("access_denied", BROWSER, "authorization", "Consent was refused"),
        ("invalid_grant", BROWSER, "the token request", "Sign in again"),
        ("invalid_client", MACHINE, "the token request", "MCPLINT_CLIENT_SECRET"),
        ("invalid_scope", MACHINE, "the token request", "asked for read"),
        ("unauthorized_client", MACHINE, "the token request", "this kind of grant"),
        ("audience", BROWSER, "the use of the token", "audience"),
        ("", MACHINE, "the use of the token", "needs the scopes write"),
    ],
)
def test_each_failing_step_is_named(url, monkeypatch, fault, options, step, words):
    monkeypatch.setattr(Issuer, "fault", fault)
    finding = only(probe(Target(url=url), Plan(calls=(Call("work"),), sign_in=options)), "MCP510")
    text = f"{finding.message} {finding.advice}"
    assert (f"failed at {step}:" in text, words in text) == (True, True), text
    assert ("hush" in text, "ServerSettings" in text) == (False, False), text
    assert len(Issuer.authorized) <= 1


def test_an_echoed_token_is_hidden(url, monkeypatch):
    monkeypatch.setattr(Issuer, "fault", "echo")
    finding, *_ = probe(Target(url=url), Plan(sign_in=MACHINE)).findings
    assert finding.message.endswith("Bearer ***")


def test_without_the_extra(url):
    script = "import sys; sys.modules['mcp'] = None; from mcplint.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "probe", "--login", "--url", url]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "mcplint[login]" in result.stderr) == (2, True)
