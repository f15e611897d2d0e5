"""How the official server is started: its command, and all of its environment that we choose."""

import os
import re
import sys

from mcp import StdioServerParameters
from pydantic import SecretStr

from trdrbot.engine.broker.alpaca import launch
from trdrbot.engine.terms.refusal import BadInput

_LOOPBACK = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):[0-9]{1,5}/?")
# Anything else fails as a header, and the error would quote the key in a form that redaction cannot match.
_KEY = re.compile(r"[A-Za-z0-9_+/=.-]*")
_NETWORK = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR")


def server_command(key: SecretStr, secret: SecretStr, live: bool, url: str | None) -> StdioServerParameters:
    if url is not None and not _LOOPBACK.fullmatch(url):
        raise BadInput("the Alpaca URL would be sent your keys, so it must be like http://127.0.0.1:PORT")
    for name, value in (("key", key), ("secret", secret)):
        if not _KEY.fullmatch(value.get_secret_value()):
            raise BadInput(f"the Alpaca {name} holds a space, a quote or another character that no key has")
    network = {name: os.environ[name] for name in _NETWORK if name in os.environ}
    return StdioServerParameters(
        command=sys.executable,
        args=["-P", launch.__file__, str(os.getpid())],
        env={
            "ALPACA_API_KEY": key.get_secret_value(),
            "ALPACA_SECRET_KEY": secret.get_secret_value(),
            # The server takes any other spelling, even an empty one, to mean live.
            "ALPACA_PAPER_TRADE": "false" if live else "true",
            "ALPACA_TOOLSETS": "account,trading,assets,stock-data,options-data,corporate-actions,news",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_SHOW_SERVER_BANNER": "false",
            "FASTMCP_LOG_LEVEL": "WARNING",
            "FASTMCP_ENV_FILE": os.devnull,
            # Rich logging is slow on every failed call, and wraps lines, which could split a key in two.
            "FASTMCP_ENABLE_RICH_LOGGING": "false",
            **({"DATA_API_URL": url.rstrip("/"), "NO_PROXY": "*"} if url else network),
        },
    )
