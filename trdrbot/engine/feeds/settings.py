"""Which outside feeds are on, and where they are."""

from dataclasses import dataclass, fields
from typing import Annotated
from urllib.parse import urlsplit

from annotated_types import Interval, Len

from trdrbot.engine.terms.refusal import BadInput


def require_url(name: str, url: str) -> None:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        bare = "@" not in parts.netloc and not parts.query and not parts.fragment
    except ValueError:
        reachable = bare = False
    if not (reachable and bare and url.isascii() and url.isprintable()):
        # The address is not echoed, since it may hold a password.
        raise BadInput(f"{name} must be http(s)://HOST[:PORT][/PATH], with no password or query")


@dataclass(frozen=True)
class FeedSettings:
    """`contact` is the operator's name and e-mail. EDGAR requires it, and stays off without it."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    polymarket: bool = True
    kalshi: bool = True
    edgar: bool = True
    stocktwits: bool = False
    wikipedia: bool = False
    contact: Annotated[str, Len(0, 200)] = ""
    timeout_s: Annotated[float, Interval(gt=0, le=120)] = 20.0
    polymarket_tags: Annotated[tuple[str, ...], Len(1, 10)] = ("economy", "fed-rates")
    kalshi_series: Annotated[tuple[str, ...], Len(1, 20)] = (
        "KXFEDDECISION",
        "KXCPI",
        "KXPCECORE",
        "KXPAYROLLS",
    )
    polymarket_url: str = "https://gamma-api.polymarket.com"
    kalshi_url: str = "https://external-api.kalshi.com/trade-api/v2"
    edgar_url: str = "https://data.sec.gov"
    edgar_tickers_url: str = "https://www.sec.gov"
    stocktwits_url: str = "https://api.stocktwits.com/api/2"
    wikipedia_url: str = "https://en.wikipedia.org/api/rest_v1"

    def __post_init__(self) -> None:
        if self.contact and not ("@" in self.contact and self.contact.isprintable()):
            raise BadInput("the feeds' contact must be your name and e-mail address, on one line")
        for name in (field.name for field in fields(self) if field.name.endswith("_url")):
            require_url(name, getattr(self, name))
