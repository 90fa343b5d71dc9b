"""The scripts that installing a repository runs, before its server has even started."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from ..values import member
from .manifests import package_json, pyproject

# npm runs these wherever the package is installed.
_NPM_INSTALL = {"preinstall", "install", "postinstall"}
# For a package from git, it first runs `npm install` in a clone and packs the result. See "Life
# Cycle Scripts" in `npm help scripts`.
_NPM_BUILD = {
    *("prepublish", "preprepare", "prepare", "postprepare", "prepack"),
    *("predependencies", "dependencies", "postdependencies"),
}
# The files, and the settings in pyproject.toml, with which a Python build runs the project's code.
_PYTHON_BUILD_FILES = {"setup.py", "hatch_build.py", "pdm_build.py"}
# Other files of settings, each with the words that show it.
_PYTHON_BUILD_WORDS = {"setup.cfg": rb"cmdclass", "hatch.toml": rb"\b(custom|code)\b"}
_PYTHON_BUILD_SETTINGS = (
    "build-system.backend-path",
    "tool.hatch.build.hooks.custom",
    "tool.hatch.build.targets.wheel.hooks.custom",
    "tool.hatch.metadata.hooks.custom",
    "tool.pdm.build.custom-hook",
    "tool.poetry.build",
    "tool.setuptools.cmdclass",
)


def findings(path: str, files: Mapping[str, bytes]) -> Iterator[str]:
    """The rules that one of the files breaks."""
    folder, name = posixpath.split(path)
    name, data = name.lower(), files[path]
    if name == "package.json":
        yield from _in_package_json(data)
    elif name.endswith(".gyp") and posixpath.join(folder, "package.json") in files:
        yield "install-hook"  # npm supplies the script `node-gyp rebuild`
    elif name == "setup.py" and b"cmdclass" in data:
        yield "install-hook"
    elif name in _PYTHON_BUILD_FILES:
        yield "build-hook"
    elif name in _PYTHON_BUILD_WORDS:
        if re.search(_PYTHON_BUILD_WORDS[name], data):
            yield "build-hook"
    elif name == "pyproject.toml":
        settings = pyproject(data)
        given = [member(settings, *key.split(".")) for key in _PYTHON_BUILD_SETTINGS]
        runs_for_version = member(settings, "tool", "hatch", "version", "source") == "code"
        if runs_for_version or any(value is not None for value in given):
            yield "build-hook"


def _in_package_json(data: bytes) -> Iterator[str]:
    if (manifest := package_json(data)) is None:
        yield "unread-file"
        return
    if manifest["scripts"].keys() & _NPM_INSTALL:
        yield "install-hook"
    if manifest["scripts"].keys() & _NPM_BUILD:
        yield "build-hook"
