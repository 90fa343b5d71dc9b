"""Reads tools from any source: a spec, a saved list, a stdio command, a URL, or a spec in git."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .revisions import Revision
from .schema.values import loads, mapping
from .spec import InputError, Spec, parse_spec, spec_of_listing
from .spec.lists.tools import read_lists, with_others
from .spec.source.files import decode, read_text
from .spec.source.project import Project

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
        """Yield the source's tools as a spec, with the session if the source is a live server."""
        if isinstance(self.where, str) and not self.is_url:
            yield _parse(read_text(Path(self.where)), self.where, Path(self.where)), None
            return
        from .live import connect_command, connect_url

        if isinstance(self.where, str):
            connecting = connect_url(self.where, self.headers, self.timeout, ask)
        else:
            connecting = connect_command(self.where, self.timeout, self.env, ask)
        with connecting as session:
            spec = spec_of_listing(
                session.tools, session.label, session.name, session.version, session.instructions
            )
            spec = with_others(spec, session.list_others(), session.info)
            warnings = (*spec.warnings, *session.warnings)
            noise, is_modern = None if self.is_url else session.noise, session.is_modern
            yield replace(spec, warnings=warnings, noise=noise, is_modern=is_modern), session

    def read(self) -> Spec:
        with self.open() as (spec, _):
            return spec


def at_revision(path: Path, revision: str) -> Spec | None:
    """Read a spec or saved list as it was at a git revision, even if it has moved since.

    Return None if the file did not exist then.
    """
    files, label = Revision(path, revision), f"{revision}:{path}"
    if not files.has_spec:
        return None
    return _parse(decode(files.read(files.spec), label), label, path, files)


def _parse(text: str, label: str, path: Path, project: Project | None = None) -> Spec:
    """Parse a spec or a saved list, whichever the text is."""
    if not text.strip():
        raise InputError.of(label, "unreadable", "the file is empty")
    try:
        value = mapping(loads(text, exact=False))
    except ValueError:
        value, is_spec = {}, path.suffix.lower() != ".json"
    else:
        is_spec = ("format" in value or "server" in value) and type(value.get("tools")) is not list
    if is_spec:
        return parse_spec(text, label, project)
    name = path.stem
    if name == "tools":  # as in a generated package, whose folder has the server's name
        name = path.resolve().parent.name.removesuffix("_contract")
    lists = read_lists(text, label)
    spec = with_others(spec_of_listing(lists["tools"], label, name), lists, {})
    spec = replace(spec, is_saved_list=True)
    # An empty cursor is only a warning, because some servers put one on their last page.
    if mapping(value.get("result", value)).get("nextCursor") == "":
        warning = "its nextCursor is empty, so this may be only one page; the live server can tell"
        return replace(spec, warnings=(*spec.warnings, warning))
    return spec
