"""Requests to a DokuWiki: XML-RPC, and the plain pages that work without it."""

import re
import xmlrpc.client
from datetime import datetime
from typing import Any, cast
from xml.parsers.expat import ExpatError

from ....config.errors import command
from ....config.text import MAX_BYTES
from ...pages import Gone
from ..base import Deadline, Site, SourceError
from ..net import Reply, Web, is_secure_transport
from .address import base_of, is_dokuwiki

_SWITCHED_OFF = -32605


class ApiClosed(SourceError):
    """The API is off, or does not admit this user to this call."""

    def __init__(self) -> None:
        super().__init__(
            "the wiki's remote API is off, or closed to this account.",
            fix="Ask an administrator to turn on `remote` and add the account to `remoteuser`.",
        )


class Malformed(SourceError):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} sent an empty, cut-off or malformed reply.", fix=command("doctor"))


class DokuWikiApi:
    def __init__(self, site: Site, credential: str | None = None) -> None:
        self.web = Web(site, credential=credential)
        self.base = base_of(self.web.url)
        self.clock: datetime | None = None
        """The server's time at its last reply."""
        self._account: str | None = None

    def call(self, deadline: Deadline, method: str, *arguments: Any) -> Any:
        """The result, or None for a failed call, which older releases report as an empty struct without a reason."""
        reply = self.web.request(
            "POST",
            f"{self.base}lib/exe/xmlrpc.php",
            deadline,
            content=xmlrpc.client.dumps(arguments, method).encode(),
            headers={"Content-Type": "text/xml"},
            limit=6 * MAX_BYTES,
        )
        self.clock = reply.time()
        if reply.status in (401, 403, 404, 405):
            raise ApiClosed
        self.web.require_success(reply)
        if reply.body and not reply.media_type.endswith("xml"):
            raise ApiClosed
        if b"<!DOCTYPE" in reply.body:
            raise self.malformed()
        try:
            (result,), _ = xmlrpc.client.loads(reply.body.lstrip())
        except xmlrpc.client.Fault as fault:
            if fault.faultCode == _SWITCHED_OFF:
                raise ApiClosed from None
            return None
        except (ExpatError, xmlrpc.client.Error, ValueError, TypeError, LookupError):
            raise self.malformed() from None
        return None if result == {} else result

    def records(self, deadline: Deadline, method: str, *arguments: Any) -> list[dict[str, Any]]:
        found = self.call(deadline, method, *arguments)
        if not isinstance(found, list):
            raise self.malformed()
        return [self.record(entry, "id", "size") for entry in cast("list[Any]", found)]

    def record(self, value: Any, *keys: str) -> dict[str, Any]:
        if not isinstance(value, dict) or not all(key in value for key in keys):
            raise self.malformed()
        return cast("dict[str, Any]", value)

    def malformed(self) -> Malformed:
        return Malformed(self.web.url.host)

    def account(self, deadline: Deadline) -> str | None:
        """Check the credential, if any, and return its account. The wiki silently treats a wrong one as a guest."""
        credential = self.web.credential
        if credential and not self._account:
            if not is_secure_transport(self.web.url):
                raise self.web.refused()
            self._account = self._signed_in(credential, deadline)
            if not self._account:
                raise self.web.refused()
        return self._account

    def _signed_in(self, credential: str, deadline: Deadline) -> str | None:
        user, colon, password = credential.partition(":")
        try:
            if colon:
                return user if self.call(deadline, "dokuwiki.login", user, password) else None
            found = self.call(deadline, "core.whoAmI")
            return str(self.record(found, "login")["login"]) if found else None
        except ApiClosed:
            page = self._page(deadline, do="login")
            return (user if colon else "the token's owner") if b"do=logout" in page.body else None

    def _page(self, deadline: Deadline, **query: str) -> Reply:
        return self.web.request("GET", f"{self.base}doku.php", deadline, params=query)

    def export(self, name: str, deadline: Deadline) -> bytes | Gone:
        """Download a page's source without the API. Every failure comes back as an HTML page."""
        reply = self._page(deadline, id=name, do="export_raw")
        if reply.status == 200 and reply.media_type == "text/plain":
            if not reply.body.strip():
                raise self.malformed()
            return reply.body
        if not is_dokuwiki(reply):
            self.web.require_success(reply)
            raise self.web.refused("answered with another page, such as a sign-in page, instead of the wiki")
        if reply.status in (401, 403) or re.search(rb'"ACT":"(?:denied|login)"', reply.body):
            return self.denied(deadline)
        if re.search(rb'class="[^"<>]{0,200}\bnotFound\b', reply.body):
            self.account(deadline)
            return Gone("it was deleted, or never existed")
        raise SourceError(
            "the wiki gives a page's source neither by its remote API nor as an export.",
            fix="Ask an administrator to turn on `remote`, or to take `export_raw` out of `disableactions`.",
        )

    def denied(self, deadline: Deadline) -> Gone:
        if not self.account(deadline):
            raise self.web.refused()
        return Gone("this account may not read it")
