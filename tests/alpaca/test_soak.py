import gc

import psutil
import pytest

from tests.alpaca.desk import POSITIONS, next_tick, ten_positions
from tests.alpaca.trades import servers

TICKS = 390
KILL_EVERY = 60
MB = 2**20


@pytest.mark.slow
async def test_a_session_of_ticks_with_the_server_killed_leaks_nothing(tmp_path):
    us, others = psutil.Process(), set(psutil.Process().children())
    samples, blind = [], 0
    async with ten_positions(tmp_path) as (engine, face):
        book = engine.ledger.book
        for tick in range(1, TICKS + 1):
            await next_tick(engine, face.routes.market)
            blind += bool(book.doubt)
            if tick % KILL_EVERY == 0:
                (server,) = set(servers()) - others
                assert set(us.children(recursive=True)) - others == {server}
                gc.collect()
                # The face lives in this process, with a socket for each of the server's connections.
                descriptors = us.num_fds() - len(us.net_connections("tcp"))
                samples.append((descriptors, us.memory_info().rss / MB, server.memory_info().rss / MB))
                server.kill()
        assert (book.doubt, len(book.positions), book.mismatch) == ("", POSITIONS, None)
        assert not face.violations
    print(f"{blind} blind ticks; descriptors, our MB, server MB: {samples}")
    descriptors, ours_mb, server_mb = zip(*samples, strict=True)
    assert blind <= len(samples) == TICKS // KILL_EVERY
    assert len(set(descriptors)) == 1
    assert ours_mb[-1] - ours_mb[0] < 5
    assert server_mb[-1] - server_mb[0] < 5
    assert set(us.children()) == others
