"""Fetching JSON from a public service, within its rate limit and our own limits of time and size."""

import asyncio
import time
from collections import deque
from typing import Any, Literal, cast

import msgspec
lazy import httpx2

from trdrbot.engine.terms.sessions import DAY_S
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.engine.feeds.bounded import BoundedClient, TooLarge

Trouble = Literal["down", "rate_limited", "changed"]

MAX_PAGES = 5
MAX_REDIRECTS = 3
MAX_KEPT = 256
# Past this a caller is better off without the feed than waiting for its turn.
MAX_QUEUE_S = 5.0
# The SEC blocks for ten minutes, and asking sooner prolongs it.
REST_S = 600.0

_ADVICE: dict[Trouble, str] = {
    "down": "If it lasts, check the network and the feed's url, or switch the feed off",
    "rate_limited": "It will be tried again later; nothing needs doing",
    "changed": "Check the feed's url; then update trdrbot, or switch the feed off",
}


class FeedError(Exception):
    def __init__(self, feed: str, kind: Trouble, cause: str) -> None:
        super().__init__(f"{feed}: {one_line(cause, 200)}. {_ADVICE[kind]}.")
        self.feed = feed
        self.kind = kind


class Missing(FeedError):
    """A 404. For a symbol that is an answer; for a fixed path, the service has changed."""


class Pace:
    """At most `requests` in any `per_s` seconds."""

    def __init__(self, feed: str, requests: int, per_s: float) -> None:
        self.feed = feed
        self._per_s = per_s
        self._turns = deque([float("-inf")] * requests, maxlen=requests)
        self._rests_until = float("-inf")

    def book(self, now: float) -> float:
        """Take the next turn, and return the wait for it."""
        turn = max(now, self._turns[0] + self._per_s, self._rests_until)
        if turn - now > MAX_QUEUE_S:
            raise FeedError(self.feed, "rate_limited", f"resting for another {turn - now:.0f} s")
        self._turns.append(turn)
        return turn - now

    def rest(self, until: float) -> None:
        self._rests_until = until


class Service:
    def __init__(self, pace: Pace, contact: str, timeout_s: float, max_bytes: int = 16_000_000) -> None:
        self.name = pace.feed
        self._pace = pace
        self._agent = f"trdrbot {contact}".strip().encode()
        self._timeout_s = timeout_s
        self._max_bytes = max_bytes
        self._kept: dict[tuple[str, str], tuple[float, Any]] = {}

    async def get[S](
        self, base: str, path: str, shape: type[S], query: dict[str, str] | None = None, keep_s: float = 0.0
    ) -> S:
        url = base.rstrip("/") + path
        key = url, str(query)
        # The wall clock, since a monotonic one stops while a laptop sleeps.
        if key in self._kept and 0 <= time.time() - self._kept[key][0] < keep_s:
            return cast(S, self._kept[key][1])
        body = await self._fetch(url, query)
        try:
            value = msgspec.json.decode(body, type=shape, strict=False)
        except (ValueError, RecursionError) as error:
            raise self.changed(f"unexpected reply from {path} ({error})") from None
        if keep_s:
            self._kept[key] = time.time(), value
            if len(self._kept) > MAX_KEPT:
                del self._kept[min(self._kept, key=lambda old: self._kept[old][0])]
        return value

    def changed(self, cause: str) -> FeedError:
        return FeedError(self.name, "changed", cause)

    async def _fetch(self, url: str, query: dict[str, str] | None) -> bytes:
        await asyncio.sleep(self._pace.book(time.monotonic()))
        headers = {b"User-Agent": self._agent, b"Accept": b"application/json"}
        try:
            async with (
                BoundedClient(self._max_bytes, headers=headers, trust_env=url.startswith("https:")) as http,
                asyncio.timeout(self._timeout_s),
            ):
                response = await http.get(url, params=query)
                for _ in range(MAX_REDIRECTS):
                    if not response.has_redirect_location:
                        break
                    here = response.url
                    there = here.join(response.headers["location"])
                    if (there.scheme, there.netloc) != (here.scheme, here.netloc):
                        raise self.changed(f"redirected to another site, {there.host}")
                    response = await http.get(there)
        except TimeoutError:
            raise FeedError(self.name, "down", f"no reply in {self._timeout_s:g} s") from None
        except (TooLarge, httpx2.InvalidURL) as error:
            raise self.changed(str(error)) from None
        except httpx2.HTTPError as error:
            raise FeedError(self.name, "down", str(error) or type(error).__name__) from None
        if not response.is_success:
            raise self._refusal(response.status_code, response.headers.get("retry-after", ""))
        return response.content

    def _refusal(self, status: int, retry_after: str) -> FeedError:
        if status in (403, 429):
            rest_s = min(float(retry_after), DAY_S) if retry_after.isdecimal() else REST_S
            self._pace.rest(time.monotonic() + rest_s)
            if status == 429:
                return FeedError(self.name, "rate_limited", f"HTTP 429, resting for {rest_s:.0f} s")
            return FeedError(self.name, "down", "HTTP 403: it has blocked this address or User-Agent")
        if status == 404:
            return Missing(self.name, "changed", "HTTP 404")
        return FeedError(self.name, "down" if status >= 500 else "changed", f"HTTP {status}")
