"""A private PostgreSQL cluster on loopback."""

import glob
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg

from tests.support.processes import Process


def binaries():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    found = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, fsync="on"):
        """Tests turn `fsync` off, since they crash PostgreSQL but never the machine."""
        self._fsync = fsync
        self.folder = Path(tempfile.mkdtemp(prefix="toolcast-pg-"))
        self.port = free_port()
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [binaries() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=200"
        options += f" -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        """As in a crash: no checkpoint, and no goodbye to clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database="postgres"):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def new_database(self, like=None):
        """`like` is the URL of a database to copy, which nobody may be connected to."""
        name, template = f"test_{uuid.uuid4().hex}", like.rpartition("/")[2] if like else "DEFAULT"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def restart_as_standby(self):
        self.stop()
        (self.folder / "data" / "standby.signal").touch()
        self.start()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


def pgbouncer():
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


class Bouncer(Process):
    """PgBouncer in transaction mode, with its default timings."""

    def __init__(self, cluster):
        self.port = free_port()
        settings = cluster.folder / f"pgbouncer-{self.port}.ini"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={cluster.port} user=test\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nmax_client_conn = 500\n"
            "log_connections = 0\nlog_disconnections = 0\n"
        )
        super().__init__(pgbouncer(), settings, user=cluster.user)
        while not is_listening(self.port):
            assert self.process.poll() is None, self.stderr
            time.sleep(0.02)


def through(url, middle):
    """A database's URL, by way of a Bouncer or a Relay."""
    return re.sub(r":\d+/", f":{middle.port}/", url)
