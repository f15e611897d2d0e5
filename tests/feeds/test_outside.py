import time
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from tests.feeds import services
from tests.feeds.services import CONTACT, feeds_at
from tests.models.loopback import DRIP, HANG, HANG_UP, HTML, Loopback, Raw
from trdrbot.engine.feeds import web
from trdrbot.engine.feeds.outside import Feeds
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.stocktwits import Sentiment
from trdrbot.engine.feeds.web import FeedError
from trdrbot.engine.feeds.wikipedia import Article
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import day_of

TODAY = day_of(time.time())
READS = {
    "Polymarket": lambda feeds: feeds.polymarket.odds(),
    "Kalshi": lambda feeds: feeds.kalshi.odds(),
    "EDGAR": lambda feeds: feeds.edgar.fundamentals("AAPL", TODAY),
    "StockTwits": lambda feeds: feeds.stocktwits.trending(),
    "Wikipedia": lambda feeds: feeds.wikipedia.random(),
}
TROUBLES = {
    "500": (Raw(status=500), "down"),
    "403": (Raw(status=403), "down"),
    "hang": (HANG, "down"),
    "drip": (DRIP, "down"),
    "hang up": (HANG_UP, "down"),
    "bad gzip": (Raw(b"{}", headers={"Content-Encoding": "gzip"}), "down"),
    "429": (Raw(status=429), "rate_limited"),
    "404": (Raw(status=404), "changed"),
    "no body": (Raw(), "changed"),
    "empty object": ({}, "changed"),
    "web page": (HTML, "changed"),
    "deep": (Raw(b'{"x":{"y":' + b"[" * 100_000), "changed"),
    "redirect loop": (Raw(status=302, headers={"Location": "/again"}), "changed"),
}
LAST_YEAR = services.fact(str(TODAY - timedelta(days=400)), TODAY - timedelta(days=36), 500)
POSTS = [
    {"entities": {"sentiment": tag and {"basic": tag}}} for tag in ("Bullish", "Bullish", "Bearish", None)
]
SITE = {
    "/events/keyset": services.gamma_page(services.gamma_market()),
    "/markets": {"markets": [services.kalshi_market()]},
    "/files/company_tickers.json": services.TICKERS,
    "/api/xbrl/companyfacts/CIK0000000001.json": services.company(Revenues=[LAST_YEAR]),
    "/submissions/CIK0000000001.json": services.filings(("8-K", str(TODAY), "2.02")),
    "/trending/symbols.json": {"symbols": [{"symbol": s} for s in ("NVDA", "BTC.X", "BRK.B", "\x1b[2J")]},
    "/streams/symbol/NVDA.json": {"messages": POSTS},
    "/streams/symbol/QUIET.json": {"messages": []},
    "/streams/symbol/ODD.json": {"messages": [{"mood": "Bullish"}]},
    "/page/random/summary": Raw(status=303, headers={"Location": "../summary/Tide"}),
    "/page/summary/Tide": {"title": "Tide\x1b[31m", "extract": "The sea rises.\nIt falls."},
}


def site(changes=None):
    return Loopback(lambda request: (SITE | (changes or {})).get(request.path, Raw(status=404)))


@pytest.mark.parametrize("feed", READS)
@pytest.mark.parametrize(("reply", "kind"), TROUBLES.values(), ids=TROUBLES)
async def test_every_trouble_is_one_named_error(feed, reply, kind):
    timeout_s = 0.05 if reply in (HANG, DRIP) else 20
    with Loopback(lambda _: reply) as server, pytest.raises(FeedError) as error:
        await READS[feed](feeds_at(server, timeout_s=timeout_s))
    assert (error.value.feed, error.value.kind) == (feed, kind) and str(error.value).isprintable()


@pytest.mark.parametrize("feed", READS)
@pytest.mark.parametrize(
    ("headers", "requests"), [({}, 1), ({"Retry-After": 60}, 1), ({"Retry-After": 0}, 2)]
)
async def test_a_feed_that_said_slow_down_is_left_alone(feed, headers, requests):
    with Loopback(lambda _: Raw(status=429, headers=headers)) as server:
        feeds = feeds_at(server)
        for _ in range(2):
            with pytest.raises(FeedError, match="resting"):
                await READS[feed](feeds)
    assert len(server.requests) == requests


@given(st.lists(st.integers(0, 3), min_size=5, max_size=40))
def test_no_window_holds_more_requests_than_the_limit(gaps):
    pace, now, sent = web.Pace("Feed", 3, 10), 0, []
    for gap in gaps:
        now += gap
        try:
            sent.append(now + pace.book(now))
        except FeedError:
            assert sent[-3] + 10 - now > web.MAX_QUEUE_S
    assert len(sent) >= 3 and all(late - early >= 10 for early, late in zip(sent, sent[3:], strict=False))


async def test_an_oversized_reply_is_refused():
    with Loopback(lambda _: "x" * 2000) as server, pytest.raises(FeedError, match="over 1,000 bytes"):
        await web.Service(web.Pace("Feed", 1, 1), "", 20, 1000).get(server.url, "/", str)


async def test_kept_replies_expire_and_are_bounded(monkeypatch):
    monkeypatch.setattr(web, "MAX_KEPT", 1)
    service = web.Service(web.Pace("Feed", 99, 1), "", 20)
    with Loopback(lambda _: len(server.requests)) as server:
        asks = [("/a", 60), ("/a", 60), ("/a", 1e-9), ("/b", 60), ("/a", 60)]
        assert [await service.get(server.url, path, int, keep_s=s) for path, s in asks] == [1, 1, 2, 3, 4]


async def test_the_contact_does_not_follow_a_redirect_to_another_site():
    with site() as elsewhere:
        away = Raw(status=303, headers={"Location": elsewhere.url})
        with Loopback(lambda _: away) as server, pytest.raises(FeedError, match="another site"):
            await feeds_at(server).wikipedia.random()
    assert not elsewhere.requests


async def test_stocktwits_counts_tags_and_keeps_to_stocks():
    with site() as server:
        feed = feeds_at(server).stocktwits
        assert await feed.trending() == ["NVDA", "BRK.B"]
        assert await feed.sentiment("NVDA") == Sentiment("NVDA", 4, 2, 1)
        assert await feed.sentiment("QUIET") == Sentiment("QUIET", 0, 0, 0)
        assert await feed.sentiment("ZZZZ") is None
        assert await feed.sentiment("../symbol/NVDA") is None
        with pytest.raises(FeedError, match="sentiment"):
            await feed.sentiment("ODD")


async def test_wikipedia_follows_its_redirect_and_goes_slower_without_a_contact():
    with site() as server:
        feed = feeds_at(server, contact="").wikipedia
        for _ in range(5):
            assert await feed.random() == Article("Tide", "The sea rises. It falls.")
        with pytest.raises(FeedError, match="resting"):
            await feed.random()


async def test_the_probe_passes_and_only_those_who_ask_get_the_contact():
    with site() as server:
        assert [ok for _, ok, _ in await feeds_at(server).probe()] == [True] * 5
    told = {request.path.split("/")[1] for request in server.requests if CONTACT in str(request.headers)}
    assert told == {"files", "api", "submissions", "page"}


async def test_the_probe_fails_only_the_feeds_that_are_down_or_empty():
    broken = {"/markets": {"markets": []}, "/events/keyset": Raw(status=503)}
    with site(broken | {"/submissions/CIK0000000001.json": services.filings()}) as server:
        checks = await feeds_at(server).probe()
    assert [name for name, ok, _ in checks if not ok] == ["Polymarket", "Kalshi", "EDGAR"]
    assert "switch the feed off" in checks[0][2] and "kalshi_series" in checks[1][2]


async def test_what_is_off_by_default():
    feeds = Feeds(FeedSettings(polymarket=False, kalshi=False))
    assert (feeds.edgar, feeds.stocktwits, feeds.wikipedia) == (None, None, None)
    checks = await feeds.probe()
    assert all(ok and detail.startswith("off") for _, ok, detail in checks) and "contact" in checks[2][2]


@pytest.mark.parametrize(
    "bad",
    [
        {"kalshee": True},
        {"timeout_s": 0},
        {"kalshi_series": []},
        {"contact": "Operator"},
        {"contact": "a@example.invalid\r\nX: y"},
        {"edgar_url": "file:///tmp"},
        {"edgar_url": "http://127.0.0.1:99999"},
    ],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises((BadInput, ValidationError)):
        TypeAdapter(FeedSettings).validate_python(bad)
