"""The child process: the official server, made to leave when its parent does."""

import importlib
import os
import sys
import threading
import time


def _leave_with(parent: int) -> None:
    # The server has a session of its own, so no signal tells it that its parent was killed.
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_leave_with, args=(int(sys.argv.pop()),), daemon=True).start()
    if url := os.environ.get("DATA_API_URL"):
        # The server has a setting for the data URL, but none for the trading URL.
        importlib.import_module("alpaca_mcp_server.server").TRADING_API_BASE_URLS.update(paper=url, live=url)
    importlib.import_module("alpaca_mcp_server.cli").main()


if __name__ == "__main__":
    main()
