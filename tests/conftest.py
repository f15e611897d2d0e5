import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets its own folders, and no keys or settings from the machine."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "ALPACA_", "TRDRBOT_")) and not name.startswith("TRDRBOT_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRDRBOT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def vendor_data():
    """Real quotes belong to their vendors, so they are read where they lie."""
    folder = os.environ.get("TRDRBOT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set TRDRBOT_TEST_DATA to a folder of vendor data")
    return Path(folder).resolve()
