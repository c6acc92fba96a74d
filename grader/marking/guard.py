"""Lets a request through only if it has the token, and does not come from another site."""

import ipaddress
import secrets
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

REFUSAL = (
    b"Open the whole address that `grader mark` printed. It is a new one each time that command starts.\n"
)


class Guard:
    """Wraps an application, which it serves under /TOKEN/ to requests for one of `hosts` or an IP address.

    The token is in the path and not in a cookie, since a browser sends cookies to every port of a host.
    """

    def __init__(self, application: WSGIApplication, token: str, hosts: Collection[str]) -> None:
        self._application, self._token = application, token
        self._hosts = {host.lower() for host in hosts}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Refuses the request, or passes it on without the token."""
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        token, slash, path = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        has_the_token = secrets.compare_digest(token.encode(), self._token.encode())
        is_from_here = origin in (None, f"http://{host}", f"https://{host}")
        if not (has_the_token and is_from_here and self._is_ours(host)):
            start_response(
                "403 Forbidden", [("Content-Type", "text/plain"), ("Referrer-Policy", "no-referrer")]
            )
            return [REFUSAL]
        return self._application(
            environ | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": slash + path}, start_response
        )

    def _is_ours(self, host: str) -> bool:
        """Another site can point a name of its own at this machine, but it cannot own an IP address here."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
