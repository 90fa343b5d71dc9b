"""Where tools come from: a spec, a saved list, a stdio command, a URL, or a spec in git."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .revisions import Revision
from .schema.values import loads
from .spec import Spec, parse_spec, spec_of_listing
from .spec.files import decode, read_text
from .spec.listing import read_lists, with_others
from .spec.project import Project

if TYPE_CHECKING:
    from .live.session import Ask, Session


@dataclass(frozen=True)
class Source:
    where: str | Sequence[str]
    """A path, a URL, or a command."""
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 30
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to a command's environment."""

    @property
    def is_url(self) -> bool:
        return isinstance(self.where, str) and self.where.startswith(("http://", "https://"))

    @contextlib.contextmanager
    def open(self, ask: "Ask | None" = None) -> Iterator[tuple[Spec, "Session | None"]]:
        """Its tools and, if it is a live server, the session with it."""
        if isinstance(self.where, str) and not self.is_url:
            yield _parse(read_text(Path(self.where)), self.where, Path(self.where)), None
            return
        from .live import connect_command, connect_url

        if isinstance(self.where, str):
            connecting = connect_url(self.where, self.headers, self.timeout, ask)
        else:
            connecting = connect_command(self.where, self.timeout, self.env, ask)
        with connecting as session:
            about = session.name, session.version, session.instructions
            spec = spec_of_listing(session.tools, session.label, *about)
            spec = with_others(spec, session.list_others(), session.info)
            warnings = (*spec.warnings, *session.warnings)
            noise = None if self.is_url else session.noise
            yield replace(spec, warnings=warnings, noise=noise), session

    def read(self) -> Spec:
        with self.open() as (spec, _):
            return spec


def at_revision(path: Path, revision: str) -> Spec | None:
    """A file as git has it at a revision, even if it has moved since; None if it is new."""
    files, label = Revision(path, revision), f"{revision}:{path}"
    if not files.has_spec:
        return None
    return _parse(decode(files.read(files.spec), label), label, path, files)


def _parse(text: str, label: str, path: Path, project: Project | None = None) -> Spec:
    try:
        value = loads(text)
        is_spec = isinstance(value, dict) and bool({"format", "server"} & value.keys())
        is_spec = is_spec and not isinstance(value.get("tools"), list)
    except ValueError:
        is_spec = path.suffix.lower() != ".json"
    if is_spec:
        return parse_spec(text, label, project)
    name = (
        path.resolve().parent.name.removesuffix("_contract") if path.stem == "tools" else path.stem
    )
    lists = read_lists(text, label)
    spec = with_others(spec_of_listing(lists["tools"], label, name), lists, {})
    page = value.get("result", value) if isinstance(value, dict) else None
    if isinstance(page, dict) and page.get("nextCursor") == "":  # some last pages have it too
        warning = "its nextCursor is empty, so this may be only one page; the live server can tell"
        return replace(spec, warnings=(*spec.warnings, warning))
    return spec
