"""`engine.log`: every library's warnings and errors, kept off the terminal, bounded, and free of keys."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from trdrbot.engine.terms.text import plain

MAX_BYTES = 1_000_000
# A token can sit in any part of a notifier's URL, the host included.
_URL = re.compile(r"://\S+")


class _Discreet(logging.Formatter):
    def __init__(self, secrets: Collection[str]) -> None:
        super().__init__("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s")
        self._secrets = sorted(secrets, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        text = plain(super().format(record))
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return _URL.sub("://[hidden]", text)


class _Quiet(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """The default prints the record on the terminal, and a full disk is already an alert."""


@contextmanager
def engine_log(journal: Path, secrets: Collection[str]) -> Iterator[None]:
    handler = _Quiet(journal.with_name("engine.log"), "a", MAX_BYTES, 1, "utf-8", delay=True)
    handler.setFormatter(_Discreet(secrets))
    logging.getLogger("trdrbot").setLevel(logging.INFO)
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    try:
        yield
    except Exception:
        logging.getLogger("trdrbot").exception("the engine ended")
        raise
    finally:
        logging.captureWarnings(False)
        logging.getLogger().removeHandler(handler)
        handler.close()
