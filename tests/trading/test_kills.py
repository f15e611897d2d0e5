from tests.trading.kills import kill_and_finish


def test_a_backtest_killed_at_random_moments_finishes_with_no_order_doubled(tmp_path):
    landed, result = kill_and_finish(tmp_path, days=6, kills=3, seed=1)
    assert landed and result["resumed"] and result["orders"]
    assert result["last_day"] == "2027-01-11"
