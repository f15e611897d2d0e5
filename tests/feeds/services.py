"""Small made-up replies in each service's shape, and feeds pointed at a loopback server."""

from dataclasses import fields

from trdrbot.engine.feeds.outside import Feeds
from trdrbot.engine.feeds.settings import FeedSettings

CONTACT = "Operator operator@example.invalid"
TICKERS = {
    "0": {"cik_str": 1, "ticker": "AAPL", "title": "A"},
    "1": {"cik_str": 2, "ticker": "BRK-B", "title": "B"},
}


def settings_at(url, **changes):
    urls = {field.name: url for field in fields(FeedSettings) if field.name.endswith("_url")}
    on = {"stocktwits": True, "wikipedia": True, "contact": CONTACT}
    return FeedSettings(
        **urls | on | {"polymarket_tags": ("economy",), "kalshi_series": ("KXCPI",)} | changes
    )


def feeds_at(server, **changes):
    return Feeds(settings_at(server.url, **changes))


def gamma_market(question="Will rates fall?", **changes):
    return {
        "question": question,
        "active": True,
        "closed": False,
        "endDate": "2027-03-17T00:00:00Z",
        "outcomes": '["Yes", "No"]',
        "bestBid": 0.61,
        "bestAsk": 0.63,
        "volume24hr": 100.0,
    } | changes


def gamma_page(*markets, event="1", **more):
    return {"events": [{"id": event, "markets": markets}], **more}


def kalshi_market(level="Above 0.3%", **changes):
    return {
        "event_ticker": "KXCPI-27JAN",
        "status": "active",
        "close_time": "2027-02-10T13:25:00Z",
        "title": "Will **CPI** rise?",
        "yes_sub_title": level,
        "yes_bid_dollars": "0.4000",
        "yes_ask_dollars": "0.4400",
        "volume_24h_fp": "10.00",
    } | changes


def fact(start, end, val, filed=None, form="10-Q"):
    span = {"start": start} if start else {}
    return span | {"end": str(end), "val": val, "form": form, "filed": str(filed or end)}


def company(cover=(), **tags):
    gaap = {tag: {"units": {"shares" if "Shares" in tag else "USD": facts}} for tag, facts in tags.items()}
    dei = {"EntityCommonStockSharesOutstanding": {"units": {"shares": cover}}}
    return {"entityName": "Example Corp", "facts": {"us-gaap": gaap, "dei": dei}}


def filings(*rows):
    columns = {name: [row[n] for row in rows] for n, name in enumerate(("form", "filingDate", "items"))}
    return {"filings": {"recent": columns}}


def edgar_serving(reply):
    return lambda request: TICKERS if request.path == "/files/company_tickers.json" else reply
