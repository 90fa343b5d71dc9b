"""A private Prometheus Alertmanager on loopback, with clustering off."""

import shutil
import subprocess

import httpx2

from .postgres import free_port
from .specs import eventually

PROGRAM = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")


class Alertmanager:
    def __init__(self, folder):
        address, settings = f"127.0.0.1:{free_port()}", folder / "alertmanager.yml"
        settings.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
        self.url, self._log = f"http://{address}/api/v2", folder / "alertmanager.log"
        command = [PROGRAM, f"--config.file={settings}", f"--storage.path={folder / 'data'}"]
        command += [f"--web.listen-address={address}", "--cluster.listen-address="]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        eventually(self._is_up)

    def get(self, path):
        return httpx2.get(self.url + path, trust_env=False).raise_for_status().json()

    def _is_up(self):
        assert self._process.poll() is None, self._log.read_text()
        try:
            return self.get("/status")
        except httpx2.HTTPError:
            return False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
