"""Follows a Dockerfile's steps in a folder. No container engine runs, and no base image is used.

The folder stands for the image's root, and this Python for the image's. As root, the server runs
under the image's user, who may read everything but write only what the steps have given it.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from tests.support.processes import run

IS_ROOT = os.getuid() == 0


class Image:
    def __init__(self, project, folder, port, env):
        self.root, self._project, self._stage = folder / "image", project, None
        self.env = env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self.settings = {}
        for line in (project / "Dockerfile").read_text().splitlines():
            if line and not line.startswith("#"):
                line = re.sub(r"(?<=[ =])/(?=(src|app|data)\b)", f"{self.root}/", line)
                self._step(*line.replace("8000", str(port)).split(" ", 1))

    def _step(self, keyword, text):
        if keyword == "FROM":
            if self._stage:
                self.root.rename(self.root.with_name(self._stage))
            self._stage = text.partition(" AS ")[2]
            self.root.mkdir()
        elif keyword == "COPY":
            self._copy(*text.split())
        elif keyword == "RUN":
            done = run(
                "sh", "-c", text if IS_ROOT else re.sub(r" -[og] \d+", "", text), env=self.env
            )
            assert done.returncode == 0, done.stdout + done.stderr
        elif keyword == "ENV":
            pairs = (pair.split("=") for pair in text.split())
            self.env |= {name: value.replace("$PATH", os.defpath) for name, value in pairs}
        else:
            self.settings[keyword] = text

    def _copy(self, *words):
        if words[0].startswith("--from="):
            stage = self.root.with_name(words[0].removeprefix("--from="))
            shutil.copytree(stage / Path(words[1]).relative_to(self.root), words[2], symlinks=True)
        else:
            patterns = (self._project / ".dockerignore").read_text().replace("**/", "").split()
            ignore = shutil.ignore_patterns(*patterns)
            shutil.copytree(self._project / words[0], words[1], ignore=ignore)

    def command(self, keyword):
        """The ENTRYPOINT or the HEALTHCHECK, as the image's user."""
        program, *arguments = json.loads(self.settings[keyword].removeprefix("CMD "))
        user, group = self.settings["USER"].split(":")
        reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        become = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups", *reading]
        return [
            *(become if IS_ROOT else []),
            shutil.which(program, path=self.env["PATH"]),
            *arguments,
        ]
