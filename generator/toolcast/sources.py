"""Where tools come from: a spec, a saved list, a stdio command, a URL, or a spec in git."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .live import Session, connect_command, connect_url
from .schema.values import loads
from .spec import InputError, Spec, parse_spec, read_listing, spec_of_listing
from .spec.files import decode, read_text


@dataclass(frozen=True)
class Source:
    where: str | Sequence[str]
    """A path, a URL, or a command."""
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 30

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[Spec, Session | None]]:
        """Its tools and, if it is a live server, the session with it."""
        if not isinstance(self.where, str):
            connecting = connect_command(self.where, self.timeout)
        elif self.where.startswith(("http://", "https://")):
            connecting = connect_url(self.where, self.headers, self.timeout)
        else:
            yield _parse(read_text(Path(self.where)), self.where, Path(self.where)), None
            return
        with connecting as session:
            about = session.name, session.version, session.instructions
            yield spec_of_listing(session.list_tools(), session.label, *about), session

    def read(self) -> Spec:
        with self.open() as (spec, _):
            return spec


def at_revision(path: Path, revision: str) -> Spec | None:
    """A file as git has it at a revision, even if it has moved since; None if it is new."""

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "-C", str(path.resolve().parent), *arguments]
        return subprocess.run(command, capture_output=True, check=False)

    found = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if found.returncode:
        reason = found.stderr.decode(errors="replace").strip() or f"git has no revision {revision}"
        hint = "In CI, fetch the whole history (fetch-depth: 0) and name origin/main."
        raise InputError.of(path, "bad-revision", reason, hint)
    commit, name = found.stdout.decode().strip(), path.resolve().name
    shown = git("show", f"{commit}:./{name}")
    if shown.returncode:
        # Each rename is three fields: its score, the old path and the new one.
        moves = git("diff", "-z", "--name-status", "--find-renames=20%", "--diff-filter=R", commit)
        parts = os.fsdecode(moves.stdout).split("\0")
        here = os.fsdecode(git("ls-files", "-z", "--full-name", "--", name).stdout).rstrip("\0")
        if before := dict(zip(parts[2::3], parts[1::3], strict=False)).get(here):
            shown = git("show", f"{commit}:{before}")
    label = f"{revision}:{path}"
    return None if shown.returncode else _parse(decode(shown.stdout, label), label, path)


def _parse(text: str, label: str, path: Path) -> Spec:
    try:
        value = loads(text)
        is_spec = isinstance(value, dict) and bool({"format", "server"} & value.keys())
        is_spec = is_spec and not isinstance(value.get("tools"), list)
    except ValueError:
        is_spec = path.suffix.lower() != ".json"
    if is_spec:
        return parse_spec(text, label)
    name = (
        path.resolve().parent.name.removesuffix("_contract") if path.stem == "tools" else path.stem
    )
    return spec_of_listing(read_listing(text, label), label, name)
