"""Whether to believe the broker's equity."""

from datetime import timedelta

from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.port import Broker, BrokerError
from trdrbot.engine.events.ticks import BalanceAccepted
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.orders import Account
from trdrbot.engine.terms.sessions import day_of

# Beyond what the open positions could explain.
JUMP = 0.1


def believable(book: Book, equity: float) -> bool:
    if not 0 < equity < 1e12 or not book.account:
        return 0 < equity < 1e12
    beyond = abs(equity - book.account.equity) - JUMP * book.account.equity
    return beyond <= 0 or beyond <= (book.risk_usd() or 0.0)


async def explain_jump(ledger: Ledger, broker: Broker, account: Account) -> bool:
    """Accept the new equity if deposits or withdrawals account for it."""
    book = ledger.book
    try:
        transfers = await broker.transfers(day_of(ledger.now()) - timedelta(days=14))
    except BrokerError:
        return False
    fresh = {name: usd for name, usd in transfers if name not in book.transfers_seen}
    if not (fresh and account.equity > 0 and believable(book, account.equity - sum(fresh.values()))):
        return False
    ledger.record(BalanceAccepted(account, tuple(fresh)))
    return True
