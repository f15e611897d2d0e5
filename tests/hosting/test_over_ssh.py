"""The console through a real sshd, which the test starts on loopback with its own keys, port and config."""

import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess

import pytest

from tests.hosting.processes import TRDRBOT, alive, hosts_of, until
from trdrbot.engine.commands import Stop
from trdrbot.hosting import standby

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not SSHD, reason="needs OpenSSH's sshd")]


@pytest.fixture
def ssh(tmp_path):
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (config := tmp_path / "sshd_config").write_text(
        f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {tmp_path}/host
        AuthorizedKeysFile {tmp_path}/user.pub
        AuthenticationMethods publickey
        DisableForwarding yes
        PermitUserRC no
        PidFile none
        StrictModes no
        """
    )
    server = subprocess.Popen([SSHD, "-D", "-e", "-f", config], stderr=subprocess.PIPE, text=True)
    if "listening" not in (said := server.stderr.readline()):
        server.kill()
        pytest.skip(f"sshd cannot run here: {said}")
    options = [
        "-o",
        f"UserKnownHostsFile={tmp_path}/known",
        "-o",
        "IdentitiesOnly=yes",
        "-o",
        "BatchMode=yes",
    ]
    target = ["-i", str(tmp_path / "user"), "-p", str(port), f"{getpass.getuser()}@127.0.0.1"]
    yield ["ssh", "-t", "-F", os.devnull, *options, *target]
    server.terminate()
    server.wait()


def test_trading_outlives_a_frozen_and_then_a_dropped_connection(ssh, paper, start):
    ours = ("TRDRBOT_", "ALPACA_", "PYTHONPATH", "XDG_STATE_HOME")
    passed = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(ours)]
    command = shlex.join(["env", *passed, *TRDRBOT, "--broker", "paper"])

    client = start.console(command, program=ssh)
    client.shows("RUNNING")
    first, second = hosts_of(paper.journal)[0], standby.on_duty(paper.journal)
    client.process.send_signal(signal.SIGSTOP)
    paper.fill_entry()
    paper.step_until(lambda: paper.book.positions and not paper.book.intents, "the entry's fill")
    client.process.kill()
    until(lambda: hosts_of(paper.journal) == [first, second] and not alive(first), "the standby's turn")
    paper.tick()

    client = start.console(command, program=ssh)
    client.shows("RUNNING")
    until(lambda: not alive(second), "the old owner's exit")
    [position] = paper.book.positions.values()
    assert paper.at_broker == position.holdings
    assert paper.send(Stop()).ok
    client.shows("The engine is stopped")
    assert client.status() == 0
