"""A random article from Wikipedia, for the muse."""

from msgspec import Struct

from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.web import Pace, Service
from trdrbot.engine.terms.text import one_line


class Article(Struct, frozen=True):
    title: str
    extract: str


class Wikipedia:
    def __init__(self, settings: FeedSettings) -> None:
        self._url = settings.wikipedia_url
        # It allows 200 requests a minute with a contact and 10 without, and each draw is redirected once.
        pace = Pace("Wikipedia", 100 if settings.contact else 5, 60)
        self._service = Service(pace, settings.contact, settings.timeout_s)

    async def random(self) -> Article:
        page = await self._service.get(self._url, "/page/random/summary", Article)
        return Article(one_line(page.title, 120), one_line(page.extract, 800))
