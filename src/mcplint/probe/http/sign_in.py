"""Signs in with the official SDK's OAuth client, and names the step that fails.

Tokens stay in memory, and join the secrets that reports hide.
"""

from __future__ import annotations

import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from threading import Thread

import anyio
import httpx2
from mcp.client import oauth

from mcplint.output.streams import printable
from mcplint.probe.http import causes
from mcplint.probe.http.endpoint import SignInFailed
from mcplint.probe.journal import Journal
from mcplint.probe.plan import SignIn

_PASS_TOKEN = "pass a token with --header 'Authorization: Bearer TOKEN'"
# By the issuer's error code, else by the SDK's reason.
_REMEDIES = {
    "invalid_client": "Check --client-id and MCPLINT_CLIENT_SECRET.",
    "invalid_grant": "Sign in again; if it recurs, check the issuer's clock and its PKCE check.",
    "invalid_scope": "Choose other scopes with --scope.",
    "invalid_target": "Register the server's URL as a resource at the issuer.",
    "unauthorized_client": "Allow this kind of grant in the client's registration.",
    "unsupported_grant_type": "The issuer lacks this grant; enable it there, or use --login.",
    "access_denied": "Consent was refused; sign in again and grant it.",
    "metadata_not_found": f"Publish the metadata under /.well-known, or {_PASS_TOKEN}.",
    "issuer_mismatch": "Make the two identical; check the last slash, the path and any proxy.",
    "resource_mismatch": "Publish this URL as `resource`; check the slash, the path and any proxy.",
    "pkce_not_advertised": "The issuer must list S256 in code_challenge_methods_supported.",
    "iss_missing": "The issuer advertises the iss parameter, so it must send it.",
    "iss_mismatch": "The issuer must send its own identifier as iss.",
    "insecure_server_url": "Use https://; tokens go over plain HTTP only to this machine.",
    "unsafe_url": "Publish OAuth addresses that are public and use https://.",
    "expired": "Open the printed URL, and finish within five minutes.",
}
_SDK_ADVICE = re.compile(r"\. [^.]*(ServerSettings|allow_insecure_http).*")


class Authorizer:
    def __init__(
        self,
        url: str,
        options: SignIn,
        new_client: Callable[[], httpx2.AsyncClient],
        journal: Journal,
    ) -> None:
        self.token = ""
        self._url = url
        self._options = options
        self._new_client = new_client
        self._journal = journal
        self._steps = _Steps(journal)
        self._auth: oauth.UserAuth | None = None
        self._lock = anyio.Lock()
        self._waits: tuple[float, float | None] = (0.0, None)
        """The seconds spent signing in, and the start of a sign-in that is under way."""
        journal.redact.add([options.client_secret])

    def clock(self) -> float:
        spent, since = self._waits
        return (since or time.monotonic()) - spent

    def is_challenge(self, response: httpx2.Response) -> bool:
        return oauth.Challenge.from_response(response, self._url) is not None

    async def meet(self, response: httpx2.Response, sent: str, again: bool) -> None:
        """Get a token in place of `sent`, unless that was just tried. Raises `SignInFailed`."""
        challenge = oauth.Challenge.from_response(response, self._url)
        assert challenge
        if again or (challenge.insufficient_scope and not self._options.browser and sent):
            raise self._rejection(challenge, response.request.method)
        async with self._lock:
            spent, since = self._waits = self._waits[0], time.monotonic()
            try:
                if self.token == sent:
                    self.token = await self._new_token(challenge)
            except oauth.OAuthError as error:
                raise self._explain(error) from None
            except ValueError as error:  # The SDK refuses a setting.
                raise SignInFailed(
                    f"Sign-in failed: {error}", "Check the URL and --scope."
                ) from None
            finally:
                self._waits = spent + time.monotonic() - since, None

    async def _new_token(self, challenge: oauth.Challenge) -> str:
        auth = self._auth = self._auth or await self._configure(challenge)
        try:
            return await auth.get_access_token(
                rejected_token=self.token or None, challenge=challenge
            )
        except oauth.AuthorizationRequiredError:
            if not self._options.browser:
                raise
        await oauth.authorize_in_browser(auth, challenge, open_url=_open_browser)
        return await auth.get_access_token()

    async def _configure(self, challenge: oauth.Challenge) -> oauth.UserAuth:
        options = self._options
        scopes, client = options.scopes, None
        if options.client_id:
            # The SDK binds a client to its issuer, which only the server can tell.
            context = oauth.StepContext(
                server_url=self._url, challenge=challenge, http_client_factory=self._new_client
            )
            found = await self._steps.discover(context)
            client = oauth.RegisteredClient(
                issuer=found.authorization_server.issuer,
                client_id=options.client_id,
                client_secret=options.client_secret or None,
            )
            if scopes is None and not options.browser:
                scopes = challenge.scopes or found.scopes
        grant = None if options.browser else oauth.client_credentials
        app = oauth.OAuthApp(
            "mcplint",
            store=oauth.InMemoryOAuthStore(),
            server_settings={
                self._url: oauth.ServerSettings(client=client, scopes=scopes, grant=grant)
            },
            steps=self._steps,
            http_client_factory=self._new_client,
        )
        return app.auth(self._url, user_id="local")

    def _rejection(self, challenge: oauth.Challenge, verb: str) -> SignInFailed:
        start = f"Sign-in failed at the use of the token: {verb} {self._url}"
        if challenge.insufficient_scope:
            needed = " ".join(challenge.scopes) or "that it does not name"
            advice = "Ask for them with --scope, and check that the issuer grants them."
            return SignInFailed(f"{start} needs the scopes {needed}", advice)
        advice = (
            "Check that the server trusts this issuer, and that the token's audience is its URL."
        )
        return SignInFailed(f"{start} gives HTTP 401 for a fresh token", advice)

    def _explain(self, error: oauth.OAuthError) -> SignInFailed:
        cause = _SDK_ADVICE.sub("", str(error))
        cause += f" ({error.description})" if error.description else ""
        advice = _REMEDIES.get(error.error_code or "") or _REMEDIES.get(error.reason)
        if isinstance(error, oauth.PreRegistrationRequiredError):
            callback = httpx2.URL(error.redirect_uri).copy_with(port=None)
            advice = (
                f"Register a client at {error.issuer} that may redirect to {callback} on any port, "
                f"and pass --client-id; or {_PASS_TOKEN}."
            )
        elif error.error_code == "invalid_scope":
            cause += f"; the probe asked for {' '.join(self._steps.scopes) or 'no scope'}"
        elif error.reason == "resource_mismatch":
            cause += f" than {self._url}"
        elif error.reason == "network_error" and error.__cause__:
            reason, advice = causes.of_error(error.__cause__)
            cause += f": {reason}"
        message = f"Sign-in failed at {self._steps.current}: {cause}"
        return SignInFailed(message, advice or "Read the issuer's log; --debug shows the steps.")


class _Steps(oauth.OAuthSteps):
    """The SDK's steps, watched for how far they get and for the secrets that they obtain."""

    def __init__(self, journal: Journal) -> None:
        self.current = "discovery"
        self.scopes: Sequence[str] = ()
        self._journal = journal

    def _enter(self, step: str) -> None:
        self.current = step
        self._journal.trace("oauth", step)

    def _keep(self, tokens: oauth.Tokens) -> oauth.Tokens:
        self._journal.redact.add([tokens.access_token, tokens.refresh_token or ""])
        self._journal.note(f"Signed in at {tokens.authorization_server.issuer}.")
        return tokens

    async def discover(self, ctx: oauth.StepContext, /) -> oauth.Discovery:
        self._enter("discovery")
        return await super().discover(ctx)

    async def select_scopes(self, ctx: oauth.StepContext, found: oauth.Discovery, /) -> list[str]:
        self.scopes = scopes = await super().select_scopes(ctx, found)
        return scopes

    async def get_client(
        self, ctx: oauth.StepContext, found: oauth.Discovery, scopes: Sequence[str], /
    ) -> oauth.RegisteredClient:
        self._enter("registration")
        client = await super().get_client(ctx, found, scopes)
        self._journal.redact.add([client.client_secret or ""])
        return client

    async def start_authorization(
        self,
        ctx: oauth.StepContext,
        found: oauth.Discovery,
        client: oauth.RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> oauth.PendingAuthorization:
        self._enter("authorization")
        pending = await super().start_authorization(ctx, found, client, scopes, **params)
        print(f"To sign in, open {printable(pending.url)}", file=sys.stderr, flush=True)
        return pending

    async def finish_authorization(
        self,
        ctx: oauth.StepContext,
        pending: oauth.PendingAuthorization,
        callback_url: str,
        /,
        **params: str | None,
    ) -> oauth.Tokens:
        code = httpx2.URL(callback_url).params.get("code", "")
        self._journal.redact.add([code, pending.code_verifier])
        try:
            return self._keep(
                await super().finish_authorization(ctx, pending, callback_url, **params)
            )
        except oauth.OAuthError as error:
            # This step checks the callback first, and only then has something to send.
            if error.response is not None or isinstance(error, oauth.OAuthUnavailableError):
                self._enter("the token request")
            raise

    async def request_tokens(
        self,
        ctx: oauth.StepContext,
        found: oauth.Discovery,
        client: oauth.RegisteredClient | None,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> oauth.Tokens:
        self._enter("the token request")
        return self._keep(await super().request_tokens(ctx, found, client, scopes, **params))

    async def refresh(
        self, ctx: oauth.StepContext, tokens: oauth.Tokens, /, **params: str | None
    ) -> oauth.Tokens:
        self._enter("the token's renewal")
        return self._keep(await super().refresh(ctx, tokens, **params))


async def _open_browser(url: str) -> None:
    """A browser would inherit stdout, which holds the report, so another process opens it."""
    command = [sys.executable, "-I", "-m", "webbrowser", url]
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    Thread(target=subprocess.run, args=(command,), kwargs=quiet, daemon=True).start()
