import asyncio
import logging
import pickle
import threading
from contextlib import asynccontextmanager

import pytest

from tests.hosting.processes import until
from tests.models.loopback import Loopback, Raw
from tests.rig import rig
from trdrbot.engine.commands import Halt
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.ticks import Ticked
from trdrbot.engine.health import assess
from trdrbot.hosting import courier, log, standby
from trdrbot.hosting.alerts import KEEP_S, Alerts, notify
from trdrbot.hosting.setup import Setup
from trdrbot.settings import AlertSettings, Settings, load_keys
from trdrbot.wiring.plan import Plan


@asynccontextmanager
async def alerting(folder, respond=lambda _: {}, options="", settings=None):
    with Loopback(respond) as phone:
        url = f"{phone.url.replace('http', 'json')}/hush{options}"
        async with rig(folder, settings=settings) as desk:
            yield (
                desk,
                Alerts(desk.ledger, AlertSettings(urls=[url], heartbeat_url=f"{phone.url}/ping")),
                phone,
            )


def told(phone):
    return [
        line for request in phone.requests if request.body for line in request.body["message"].splitlines()
    ]


async def watch_until(alerts, happened):
    async with asyncio.timeout(30):
        while alerts.watch() or not happened():
            await asyncio.sleep(0.01)


def state_of(name, book):
    return next((each.state for each in assess(book, book.at) if each.name == name), None)


async def test_bad_health_is_told_on_change_only(tmp_path):
    async with alerting(tmp_path) as (desk, alerts, phone):
        await desk.obey(Halt())
        for number in range(6):
            desk.ledger.record(Ran("feed/Kalshi", 1, 0, f"failure {number}"))
            desk.ledger.alert("broker", "it cannot be read")
            alerts.watch()
        desk.ledger.record(Ran("feed/Kalshi", 1, 1))
        alerts.watch()
        alerts.watch()
        await watch_until(alerts, lambda: len(told(phone)) >= 4)
        await alerts.close()
    assert told(phone) == [
        "09:30 halt: entries halted; exits keep running",
        "09:30 alert: it cannot be read",
        "health: feed/Kalshi is FAILED: failure 2",
        "health: feed/Kalshi has recovered",
    ]


async def test_a_ticket_held_for_approval_is_told_once(tmp_path):
    async with alerting(tmp_path, settings=Settings(limits={"advisory": True})) as (desk, alerts, phone):
        await desk.run(3600)
        alerts.watch()
        await watch_until(alerts, lambda: told(phone))
        await alerts.close()
    assert [line.split()[2] for line in told(phone)] == [f"#{number}" for number in desk.book.tickets]


async def test_text_stays_text_for_a_service_that_takes_html(tmp_path):
    async with alerting(tmp_path, options="?format=html") as (desk, alerts, phone):
        desk.ledger.alert("broker", "<a href=x>sign in</a>\x1b]0;title\x07")
        await watch_until(alerts, lambda: told(phone))
    [line] = told(phone)
    assert "&lt;a" in line
    assert "<a" not in line
    assert "title" not in line


async def test_a_failing_notifier_shows_in_health_until_it_works(tmp_path):
    async with alerting(tmp_path, lambda _: Raw(status=500)) as (desk, alerts, phone):
        await desk.obey(Halt())
        await watch_until(alerts, lambda: state_of("notifier", desk.book) == "FAILED")
        assert "hush" not in str(desk.book)
        phone.respond = lambda _: {}
        alerts.say("again")
        await watch_until(alerts, lambda: state_of("notifier", desk.book) == "ok")


async def test_what_fails_is_sent_again_unasked_and_only_where_it_failed(tmp_path, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_RETRY_S", 0.01)
    with (
        Loopback(lambda _: Raw(status=500) if len(patchy.requests) < 3 else {}) as patchy,
        Loopback(lambda _: {}) as steady,
    ):
        urls = [each.url.replace("http", "json") for each in (patchy, steady)]
        async with rig(tmp_path) as desk:
            alerts = Alerts(desk.ledger, AlertSettings(urls=urls))
            alerts.say("filled")
            until(lambda: len(patchy.requests) >= 3 and steady.requests, "the third try")
            await alerts.close()
    assert (told(patchy), told(steady)) == (["filled"] * 3, ["filled"])


@pytest.mark.parametrize(("later_s", "last"), [(KEEP_S - 1, ["old", "new"]), (KEEP_S, ["new"])])
async def test_a_message_is_kept_in_order_until_it_is_too_old(tmp_path, monkeypatch, later_s, last):
    monkeypatch.setattr(courier, "FIRST_RETRY_S", 0)
    monkeypatch.setattr(courier, "monotonic", lambda: 0)
    async with alerting(tmp_path, lambda _: Raw(status=500)) as (_, alerts, phone):
        alerts.say("old")
        until(lambda: phone.requests, "the first try")
        monkeypatch.setattr(courier, "monotonic", lambda: later_s)
        alerts.say("new")
        until(lambda: phone.requests[1:], "the second try")
        await alerts.close()
    assert phone.requests[1].body["message"].splitlines() == last


def test_one_bad_recipient_does_not_flood_the_others(monkeypatch):
    waits, tries = [], []

    def collect(_, wait_s):
        waits.append(wait_s or 0)
        return [] if wait_s else [None] if tries else ["filled"]

    def deliver(_):
        tries.append(sum(waits))
        raise courier.Undelivered("one of two refused it")

    monkeypatch.setattr(courier.Courier, "_collect", collect)
    monkeypatch.setattr(courier, "monotonic", lambda: sum(waits))
    courier.Courier("notifier", None, deliver, KEEP_S)._thread.join()
    assert tries == [0, 20, 60, 140, 300, 620, 1220, 1820, 2420, 3020]


def test_a_backlog_too_long_for_the_service_goes_in_parts():
    texts = [f"{number:0299}" for number in range(courier.MAX_WAITING)]
    with Loopback(lambda _: {}) as phone:
        notify(AlertSettings(urls=[phone.url.replace("http", "json")]).urls, "trdrbot", texts)
    assert len(phone.requests) > 1 and told(phone) == texts


async def test_a_url_that_failed_and_was_removed_leaves_health_well(tmp_path):
    async with rig(tmp_path) as desk:
        for name in ("notifier", "notifier 2", "heartbeat") * 3:
            desk.ledger.record(Ran(name, 1, error="down"))
            desk.ledger.alert(name, "down")
        await Alerts(desk.ledger, AlertSettings(heartbeat_url="http://127.0.0.1:9/")).close()
        states = [state_of(name, desk.book) for name in ("notifier", "notifier 2", "heartbeat")]
    assert states == ["quiet", "quiet", "FAILED"]


async def test_a_hung_notifier_delays_nothing_and_its_queue_is_bounded(tmp_path):
    released = threading.Event()
    async with alerting(tmp_path, lambda _: {"late": released.wait()}, "?rto=600") as (desk, alerts, phone):
        alerts.say("first")
        await watch_until(alerts, lambda: phone.requests)
        for number in range(3 * courier.MAX_WAITING):
            alerts.say(str(number))
        assert (await desk.obey(Halt())).ok
        alerts.watch()
        assert "dropped" in desk.book.alerts["notifier"].text
        released.set()
        await watch_until(alerts, lambda: len(phone.requests) > 1)
    assert len(told(phone)) == 1 + courier.MAX_WAITING


@pytest.mark.parametrize(
    ("doubt", "alert", "pings"), [("", None, 1), ("no broker", None, 0), ("", "journal", 0), ("", "tick", 0)]
)
async def test_the_heartbeat_follows_only_a_good_tick(tmp_path, doubt, alert, pings):
    async with alerting(tmp_path) as (desk, alerts, phone):
        alerts.watch()
        desk.ledger.record(Ticked(None, doubt=doubt))
        desk.ledger.alert(alert, alert)
        alerts.watch()
        await watch_until(alerts, lambda: phone.requests or not pings)
        alerts.watch()
        await alerts.close()
    assert sum(request.path == "/ping" for request in phone.requests) == pings


def test_the_log_is_bounded_silent_and_holds_no_key_url_or_local(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(log, "MAX_BYTES", 20_000)
    key, url, local = "a-" + "key", "tgram://" + "bot-token/chat", "a-" + "local"
    with pytest.raises(ValueError), log.engine_log(tmp_path / "journal.db", [key]):
        for _ in range(2000):
            logging.getLogger("a.library").warning("filler " * 10)
        raise ValueError(f"{key} was refused by {url}")
    written = "".join(file.read_text() for file in tmp_path.glob("engine.log*"))
    assert "ValueError: [key] was refused by tgram://[hidden]" in written
    assert not [text for text in (key, "bot-token", local) if text in written]
    assert len(written) <= 40_000
    assert capfd.readouterr() == ("", "")


def test_a_standby_that_cannot_start_says_so_and_keeps_trying(tmp_path):
    journal = tmp_path / "journal.db"
    journal.write_text("not a journal")
    with Loopback(lambda _: {}) as phone:
        settings = Settings(alerts=AlertSettings(urls=[phone.url.replace("http", "json")]))
        orders = pickle.dumps((Plan("practice", str(journal)), Setup(settings, load_keys())))
        process = standby.post(journal, orders)
        try:
            [line] = until(lambda: told(phone), "the alert")
            assert process.poll() is None
        finally:
            process.kill()
            process.wait()
    assert line.startswith("Nothing guards positions") and str(journal) in line
