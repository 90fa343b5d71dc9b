"""`include`: merging other files' entries into a spec's document.

Each entry remembers its own file and line, so that a problem is reported where it was written.
"""

from pathlib import Path

from .diagnostics import did_you_mean
from .document import Document, Node
from .files import FILE_BYTES, decode
from .project import Project, is_pattern

INCLUDABLE = ("types", "errors", "toolsets", "tools", "resources", "prompts")
FILES = 1_000
DEPTH = 20

_KEYS_HINT = f"It may have {', '.join(INCLUDABLE)} and include."


class Includes:
    """Follows the includes of one spec. Its helpers raise OSError, as `Project` does."""

    def __init__(self, document: Document, project: Project) -> None:
        self._main = document
        self._project = project
        self._loaded = {project.real(project.spec)}
        self._bytes = 0

    def join(self, document: Document, above: tuple[Path, ...] = ()) -> None:
        """Merge in what a document includes. `above` holds the files that led to this one."""
        assert document.path
        chain = (*above, document.path)
        listed = document.node(("include",)).value if "include" in document.root.members else []
        if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
            message, hint = "include must be a list of paths", "Write `include: [tools/*.yaml]`."
            document.stop(("include",), "bad-value", message, hint)
        for index, written in enumerate(listed):
            try:
                for path in self._paths(document.path, written):
                    self._include(path, chain)
            except OSError as error:
                message = f"{written} cannot be included: {error.strerror}"
                document.stop(("include", index), "bad-include", message)

    def _paths(self, including: Path, written: str) -> list[Path]:
        if not is_pattern(written):
            return [self._project.locate(including, written)]
        found = [path for path in self._project.matches(including, written) if path != including]
        if not found:
            raise OSError(0, "no file matches it")
        return found

    def _include(self, path: Path, chain: tuple[Path, ...]) -> None:
        project = self._project
        project.check_inside(path)
        real, real_chain = project.real(path), [project.real(each) for each in chain]
        if real in real_chain:
            circle = map(project.label, [*chain[real_chain.index(real) :], path])
            raise OSError(0, f"the files include each other in a circle: {' -> '.join(circle)}")
        if real in self._loaded:  # another file has included it already
            return
        self._loaded.add(real)
        data = project.read(path)
        self._bytes += len(data)
        if len(self._loaded) > FILES or len(chain) > DEPTH or self._bytes > FILE_BYTES:
            limit = f"{FILES} files, {DEPTH} levels or {FILE_BYTES >> 20} MiB"
            raise OSError(0, f"the included files are over {limit}")
        label = project.label(path)
        document = Document(decode(data, label), label, path, within=self._main)
        self._merge(document)
        self.join(document, chain)

    def _merge(self, document: Document) -> None:
        if not isinstance(document.root.value, dict | None):
            document.stop((), "bad-value", "an included file is a mapping", _KEYS_HINT)
        for section, node in document.root.members.items():
            if section in INCLUDABLE and isinstance(node.value, dict):
                self._merge_section(document, str(section), node)
            elif section in INCLUDABLE:
                document.report((section,), "bad-value", f"{section} must be a mapping", key=True)
            elif section != "include" and not str(section).startswith("x-"):
                message = f"{section} is not a key of an included file"
                hint = did_you_mean(str(section), INCLUDABLE, _KEYS_HINT)
                document.report((section,), "unknown-key", message, hint, key=True)

    def _merge_section(self, document: Document, section: str, node: Node) -> None:
        root = self._main.root
        own = root.members.get(section)
        if own and not isinstance(own.value, dict):  # format.py reports this
            return
        # A new node, since the spec's own may be an anchor that is used elsewhere too.
        joined = Node(node.line, node.column, document=document) if own is None else own.copy()
        for key, member in node.members.items():
            if key in joined.members:
                hint = f"It is first given at {self._main.place((section, key), key=True)}."
                message = f"{key} is given twice"
                document.report((section, key), "duplicate-key", message, hint, key=True)
            else:
                joined.members[key], joined.keys[key] = member, node.keys[key]
        joined.value = {key: member.value for key, member in joined.members.items()}
        root.members[section], root.value[section] = joined, joined.value
        root.keys.setdefault(section, document.root.keys[section])
