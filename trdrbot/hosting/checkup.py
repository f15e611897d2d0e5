"""The checks behind `doctor`. They only read, so they are safe beside a running engine."""

import asyncio
import shutil
import sqlite3
import tempfile
from collections.abc import Awaitable
from contextlib import closing
from pathlib import Path

from trdrbot import places
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.desk.settings import SEATS
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.tiers import LADDER, TIERS, Tier
from trdrbot.hosting import alerts
from trdrbot.hosting.courier import Undelivered
from trdrbot.hosting.setup import Setup
from trdrbot.settings import keys_file
from trdrbot.store.journal import read_journal
from trdrbot.wiring.markets import alpaca
lazy from trdrbot.engine.desk.seats import probe_models
lazy from trdrbot.engine.feeds.outside import Feeds

Check = tuple[str, bool, str]

LEAST_FREE_MB = 100
# The most that one lot of the narrowest usual spread, $1 wide, can lose.
SMALLEST_LOT_USD = 100


async def check_up(venue: str, setup: Setup, send_alert: bool) -> list[Check]:
    journal = places.journal_of(venue)
    stored, tier, account = await _journal(journal)
    local = [
        _keys_private(),
        _folder(places.data_folder()),
        _sqlite(),
        stored,
    ]
    probes = await asyncio.gather(
        _or_failed("broker", _broker(venue, setup, tier, account)),
        _or_failed("models", _models(venue, setup)),
        _or_failed("feeds", _feeds(venue, setup)),
        _or_failed("alerts", asyncio.to_thread(_alerts, setup, send_alert)),
    )
    return [*local, *(check for checks in probes for check in checks)]


async def _or_failed(name: str, checks: Awaitable[list[Check]]) -> list[Check]:
    try:
        return await checks
    except (BadInput, BrokerError, Undelivered, OSError) as error:
        return [(name, False, str(error))]


def _keys_private() -> Check:
    if not (file := keys_file()).exists():
        return "keys file", True, f"there is no {file}, so keys come from the environment"
    if file.stat().st_mode & 0o077:
        return "keys file", False, f"other users can reach it: chmod 600 {file}"
    return "keys file", True, f"{file} is yours alone"


def _sqlite() -> Check:
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("SELECT json_extract('{}', '$.a') FROM pragma_user_version")
        except sqlite3.Error:
            return "SQLite", False, f"{sqlite3.sqlite_version} lacks the JSON functions that come with 3.38"
    return "SQLite", True, sqlite3.sqlite_version


def _folder(folder: Path) -> Check:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return "data folder", False, f"cannot write in {folder}: {error.strerror}"
    free_mb = shutil.disk_usage(folder).free // 10**6
    return "data folder", free_mb >= LEAST_FREE_MB, f"{folder}, with {free_mb:,} MB free"


async def _journal(path: Path) -> tuple[Check, Tier, bytes | None]:
    """Also its tier, and the account that it belongs to."""
    if not path.exists():
        return ("journal", True, f"none yet at {path}"), LADDER[0], None
    try:
        async with read_journal(path) as journal:
            [(verdict,)] = await journal.rows("PRAGMA integrity_check(1)")
            if verdict != "ok":
                raise journal.damaged(verdict)
            book, account = await journal.book(), await journal.note("account")
    except BadInput as error:
        return ("journal", False, str(error)), LADDER[0], None
    return (
        ("journal", True, f"{path} is sound, with {book.seq:,} events"),
        TIERS[book.standing().tier],
        account,
    )


async def _broker(venue: str, setup: Setup, tier: Tier, owner: bytes | None) -> list[Check]:
    if venue == "practice":
        return [("broker", True, "the practice exchange, which needs no keys")]
    async with alpaca(venue, setup.settings, places.journal_of(venue).parent, setup.keys) as broker:
        found = await broker.probe(setup.settings.desk.watchlist[0])
        checks = [(f"Alpaca {name}", ok, detail) for name, ok, detail in found]
        if account := (await broker.survey((), ())).account:
            checks.append(account_size(account.equity, tier))
            if owner and owner != (await broker.account_id()).encode():
                checks.append(
                    ("journal's account", False, "these keys are another account's: move the journal")
                )
    if venue == "live" and setup.settings.alpaca.feed != "opra":
        checks.append(("quote feed", False, 'live entries need feed = "opra" under [alpaca]'))
    return checks


def account_size(equity: float, tier: Tier) -> Check:
    cap_usd = equity * tier.position_cap
    cap = f"a position may risk ${cap_usd:,.0f} at tier {tier.name}"
    if cap_usd >= SMALLEST_LOT_USD:
        return "account size", True, f"{cap}, and one lot of a $1-wide spread risks up to ${SMALLEST_LOT_USD}"
    needed_usd = SMALLEST_LOT_USD / tier.position_cap
    lot = f"one lot of a $1-wide spread risks up to ${SMALLEST_LOT_USD}, which needs equity of ${needed_usd:,.0f}"
    return "account size", False, f"too small: {cap}, but {lot}"


async def _models(venue: str, setup: Setup) -> list[Check]:
    desk, key = setup.settings.desk, setup.keys.anthropic_api_key
    reachable = all(each.url or each.secret() for seat in SEATS for each in desk.chain(seat, key))
    if venue == "practice" and not desk.models_in_simulation and not reachable:
        return [("models", True, "practice seats the rules; paper needs ANTHROPIC_API_KEY")]
    desk.require_key(key)
    return await probe_models(desk, key)


async def _feeds(venue: str, setup: Setup) -> list[Check]:
    if venue == "practice":
        return [("feeds", True, "practice uses none")]
    return await Feeds(setup.settings.feeds).probe()


def _alerts(setup: Setup, send: bool) -> list[Check]:
    urls = setup.settings.alerts.urls
    if not urls:
        return [("alerts", not send, "none are set: add urls under [alerts]")]
    if send:
        alerts.notify(urls, "trdrbot", ["A test from `trdrbot doctor`"])
        return [("alerts", True, f"a test message went to all {len(urls)}")]
    for number, url in enumerate(urls, 1):
        if alerts.receiver(url) is None:
            return [("alerts", False, f"alert URL {number} is not one that apprise knows")]
    return [("alerts", True, f"{len(urls)} understood; --send-alert tries them")]
