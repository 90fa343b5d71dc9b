"""`import --update`: merges what has changed between two imports of a server into the spec.

As in `merge.py`, `base` is the earlier import, `ours` is the user's spec, and `theirs` is the newer
import. An entry is known by what it is forwarded to, whatever key the user has given it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...schema.documents import dotted
from ...schema.values import ABSENT, JsonObject, KeyPath, mapping, without, without_empty
from ...spec import Spec
from ...spec.backends.forward import target_of
from ...spec.backends.forward.lock import Locked
from ...spec.model import SECTIONS
from ...spec.source.diagnostics import Diagnostic
from ...spec.words import claim
from ..merge import Merge, with_changes
from ..openapi.types import used_types
from ..revise import SpecEditor

_RESULT_KEYS = ("output", "output_schema", "content")
# Where the user has written one of these in place of the import's key, that key is theirs alone.
_FORMS = (
    ("does", "description"),
    ("input", "input_schema"),
    ("effect", "idempotency", "open_world", "annotations"),
)


@dataclass
class Update:
    editor: SpecEditor
    conflicts: list[Diagnostic]
    written: JsonObject
    """For the lock file. Where there is a conflict it has the earlier value, so that it lasts."""
    deleted: list[str]


class Merger:
    def __init__(self, spec: Spec, upstream: str, *, settle: str | None) -> None:
        self._spec, self._upstream, self._settle = spec, upstream, settle
        self._merge = Merge(takes_theirs=settle == "theirs", source="the server")

    def update(
        self, editor: SpecEditor, locked: Locked | None, theirs: JsonObject, more: JsonObject
    ) -> Update:
        """`more` has the upstream and its settings as they are to be. A new one is not `locked`."""
        ours, base = editor.value, locked.written if locked else {}
        deleted, wanted = set(locked.deleted if locked else ()), ours | more
        origins: dict[KeyPath, KeyPath] = {}
        for kind, section in SECTIONS.items():
            own = {key: each for key, each, _ in self._entries(kind, ours, is_ours=True)}
            was, now = (
                {t: (k, each) for k, each, t in self._entries(kind, side)}
                for side in (base, theirs)
            )
            merged, used = dict(mapping(ours.get(section))), set()
            for key, entry in own.items():
                used.add(target := target_of(kind, key, entry))
                if target in was:
                    later = now[target][1] if target in now else ABSENT
                    merged[key] = self._entry(was[target][1], entry, later, (section, key))
                    origins[section, key] = (section, was[target][0])
            deleted = {*deleted, *(f"{kind} {t}" for t in was)} - {f"{kind} {t}" for t in used}
            for target, (key, entry) in now.items():
                if target not in used and f"{kind} {target}" not in deleted:
                    own_key = claim(
                        f"{self._upstream}_{key}" if key in merged else key, set(merged), "_"
                    )
                    merged[own_key], origins[section, own_key] = entry, (section, key)
            if kept := {key: each for key, each in merged.items() if each is not ABSENT}:
                wanted[section] = kept
            elif section in ours:
                wanted[section] = {}
        for section in ("server", "types"):
            b, o, t = (mapping(side.get(section)) for side in (base, ours, theirs))
            if merged := self._merge.members(b, o, t, (section,)):
                wanted[section] = merged
        # A type that is new comes with its uses, and one that the user deleted may be needed again.
        types = theirs.get("types", {}) | wanted.get("types", {})
        own_types = {
            name: each
            for name, each in wanted.pop("types", {}).items()
            if name in ours.get("types", {})
        }

        def complete(value: JsonObject) -> JsonObject:
            needed = {name: types[name] for name in types if name in used_types(value, types)}
            return value | without_empty({"types": needed | value.get("types", {})})

        editor.apply(wanted | without_empty({"types": own_types}), complete, {})
        reasons = {} if self._settle == "mine" else dict(self._merge.conflicts)
        reasons |= {
            path: f"it cannot be brought up to date, as {why}"
            for path, why in editor.refused.items()
        }
        conflicts = [
            Diagnostic(editor.spec.place(path), "conflict", f"{dotted(path)}: {why}")
            for path, why in reasons.items()
        ]
        # The entry stays as it was, and what has been merged already is then found to be alike.
        open_entries = [origins.get(path[:2], path[:2]) for path in reasons]
        return Update(editor, conflicts, with_changes(theirs, base, open_entries), sorted(deleted))

    def _entries(
        self, kind: Any, side: JsonObject, is_ours: bool = False
    ) -> Iterator[tuple[str, JsonObject, str]]:
        """Each key and entry that leads to this server, with its target."""
        for key, entry in mapping(side.get(SECTIONS[kind])).items():
            if is_ours:
                tool = next(
                    each for each in self._spec.callables if each.at == (SECTIONS[kind], key)
                )
                if not (tool.forward and tool.forward.upstream == self._upstream):
                    continue
            yield key, entry, target_of(kind, key, entry)

    def _entry(self, base: JsonObject, ours: JsonObject, theirs: Any, at: KeyPath) -> Any:
        if theirs is ABSENT:
            return self._merge.whole(base, ours, theirs, at)
        owned = ["forward"]
        for keys in _FORMS:
            owned += keys if keys[-1] in ours and keys[-1] not in base else ()
        if "input_schema" in base and "input_schema" not in ours:
            owned += ["input", "input_schema"]
        # These keys go together, so a result of the user's own design is left to the user.
        if any((key in base) != (key in ours) for key in _RESULT_KEYS):
            owned += [
                key for key in _RESULT_KEYS if not (key in base and key in ours and key in theirs)
            ]
        names = {
            mapping(each).get("to", name): name for name, each in mapping(ours.get("input")).items()
        }
        fixed = ours["forward"].get("fixed", {})

        def as_ours(side: JsonObject) -> JsonObject:
            fields = without(side.get("input", {}), *fixed).items()
            inputs = {
                names.get(name, name): each
                for name, each in fields
                if name in names or name not in names.values()
            }
            return without(side | ({"input": inputs} if "input" in side else {}), *owned)

        return self._merge.members(as_ours(base), ours, as_ours(theirs), at)
