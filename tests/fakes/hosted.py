"""What the fakes of Notion, Outline, BookStack and Wiki.js share."""

import email.utils
from datetime import UTC, datetime, timedelta

from support.servers import TOKEN_VARIABLE, Loopback, Response


class Hosted:
    """A subclass has `token`, `answer(request)`, `limited()` and `check(request, response)`."""

    def __init__(self):
        self.server = Loopback(self._handle)
        self.now = datetime(2026, 3, 2, 10, 0, 5, tzinfo=UTC)
        self.allowance = None
        """How many more requests are served before the rate limit sets in."""
        self.retry_after = "60"
        self.meddle = lambda request: None
        """Runs before each request. A response that it returns is sent instead, unchecked."""

    url = property(lambda self: self.server.url)
    requests = property(lambda self: self.server.requests)
    env = property(lambda self: {TOKEN_VARIABLE: self.token})

    def wait(self, **time):
        self.now += timedelta(**time)

    def start(self):
        self.server.start()

    def stop(self):
        self.server.stop()

    def _handle(self, request):
        if response := self.meddle(request):
            return response
        if self.allowance == 0:
            response = Response(429, self.limited(), {"retry-after": self.retry_after})
        else:
            self.allowance = self.allowance and self.allowance - 1
            response = self.answer(request)
        self.check(request, response)
        return response._replace(
            headers={"date": email.utils.format_datetime(self.now, True), **(response.headers or {})}
        )


def html(text, status=200):
    return Response(status, f"<!DOCTYPE html><html>{text}</html>", {"content-type": "text/html; charset=utf-8"})
