"""Two replicas behind a relay and PgBouncer, under many faults. `make soak` runs it at length.

Eight clients send and retry through kills, silent connections, database crashes and a rolling
upgrade. It fails if a message is lost or doubled, if an error is not retryable, or if service is
slow to come back.
"""

import contextlib
import os
import random
import resource
import shutil
import signal
import socket
import sys
import time
from collections import defaultdict

import pytest

from agentnet.tools import Tools
from tests.agentnet.senders import Senders
from tests.support.postgres import free_port, through
from tests.support.processes import ROOT, Process
from tests.support.relay import Relay
from tests.support.specs import eventually, generate
from toolcast.spec import parse_spec

KILLS = int(os.environ.get("SOAK_KILLS", "20"))
RECOVERY_SECONDS = 30
MEMORY_BYTES = 2**30

NEXT_HANDLERS = """
from pathlib import Path
from agentnet import tools

class Tools(tools.Tools):
    store_migrations = Path(__file__).with_name("migrations")

    def send_message(self, args, ctx):
        sent = super().send_message(args, ctx)
        values = {"id": sent["id"], "tone": args.tone}
        ctx.db.execute("UPDATE agentnet_messages SET tone = :tone WHERE id = :id", values)
        return sent
"""
NEXT_REVISION = """
from alembic import op
revision, down_revision = "next", {last!r}

def upgrade():
    op.execute("ALTER TABLE agentnet_messages ADD COLUMN tone text")
"""


def next_version(folder):
    """agentnet with one more column, and one more input that has a default."""
    spec = (ROOT / "spec" / "agentnet" / "tools.yaml").read_text("utf-8")
    spec = spec.replace("agentnet.tools:Tools", "next_handlers:Tools")
    tone = "tone: {type: string, enum: [plain, warm], default: plain, description: Its mood.}"
    generate(parse_spec(spec.replace("  to: {", f"  {tone}\n      to: {{", 1)), folder)
    (folder / "next_handlers.py").write_text(NEXT_HANDLERS)
    revisions = shutil.copytree(Tools.store_migrations, folder / "migrations")
    last = max(path.name for path in revisions.glob("*.py")).partition("_")[0]
    (revisions / "next.py").write_text(NEXT_REVISION.format(last=last))
    return folder


class Soak:
    def __init__(self, network, cluster, relay, newer):
        self._cluster, self._relay, self._newer = cluster, relay, newer
        self._db = through(network.db, relay)
        self._version = ROOT / "generated"
        self._chance = random.Random(14)
        self._replicas = {port: self._start(port) for port in (free_port(), free_port())}
        self.idle_clients = contextlib.ExitStack()
        # The pause keeps each sender within agentnet's rate limit.
        self.senders = Senders(network, list(self._replicas), count=8, pause=0.1)
        self.recoveries = defaultdict(list)

    def _start(self, port):
        flags = ("--db", self._db, "--http", f"127.0.0.1:{port}")
        replica = Process(sys.executable, "-m", "agentnet_contract", *flags, cwd=self._version)
        if sys.platform == "linux":
            resource.prlimit(replica.process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES,) * 2)
        return replica

    def _stop(self, port, how):
        with self._replicas[port] as replica:
            assert replica.process.poll() is None, replica.stderr
            replica.process.send_signal(how)
            replica.process.wait(40)
            assert "Traceback" not in replica.stderr

    def _replace(self, port, how):
        self._stop(port, how)
        self._replicas[port] = self._start(port)

    def close(self):
        with contextlib.ExitStack() as each:
            for port in self._replicas:
                each.callback(self._stop, port, signal.SIGKILL)

    def recover(self, fault):
        began = time.monotonic()
        eventually(lambda: self.senders.have_recovered(began), RECOVERY_SECONDS)
        self.recoveries[fault].append(time.monotonic() - began)
        time.sleep(self._chance.uniform(0, 0.1))

    def kill(self):
        self._replace(self._chance.choice(list(self._replicas)), signal.SIGKILL)
        self.recover("kill")

    def silence(self):
        self.idle_clients.close()
        for port in [*self._replicas] * 50:
            self.idle_clients.enter_context(socket.create_connection(("127.0.0.1", port)))
        self._relay.silence()
        self.recover("silent connections")

    def restart_database(self):
        self._cluster.stop()
        self._cluster.start()
        self.recover("database restart")

    def upgrade(self):
        """For a while, each version serves retries of calls that began on the other."""
        self._version, (first, second) = self._newer, self._replicas
        self._replace(first, signal.SIGTERM)
        self.recover("upgrade")
        for text, message_id in list(self.senders.acknowledged.items())[-40:]:
            for port in (first, second):
                again = eventually(lambda text=text, port=port: self.senders.send(text, port))
                assert again["id"] == message_id
        self._replace(second, signal.SIGTERM)
        self.recover("upgrade")

    def faults(self):
        """The upgrade comes in the middle, and the rest in any order."""
        faults = [self.kill] * KILLS + [self.silence] * (1 + KILLS // 100)
        faults += [self.restart_database] * (1 + KILLS // 250)
        self._chance.shuffle(faults)
        faults.insert(len(faults) // 2, self.upgrade)
        return faults


@pytest.mark.slow
@pytest.mark.timeout(240 + 3 * KILLS)
@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_nothing_is_lost_or_doubled_and_service_comes_back(network, cluster, bouncer, tmp_path):
    with Relay(bouncer.port) as relay:
        soak = Soak(network, cluster, relay, next_version(tmp_path))
        with contextlib.closing(soak), soak.idle_clients, soak.senders.running():
            soak.recover("start")
            for fault in soak.faults():
                fault()
    soak.senders.assert_exactly_once()
    assert set(network.rows("SELECT tone FROM agentnet_messages")) == {(None,), ("plain",)}
    print(f"\n{len(soak.senders.acknowledged)} messages, after {dict(soak.senders.failures)}")
    for fault, times in soak.recoveries.items():
        print(f"{fault}: {len(times)} times, and back within {max(times):.1f} s")
