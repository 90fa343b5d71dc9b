"""`import --update`: merges what has changed between two imports of a server into the spec.

As in `merge.py`, `base` is the earlier import, `ours` is the user's spec, and `theirs` is the newer
import. An entry is known by what it is forwarded to, whatever key the user has given it.
"""

from typing import Any

from ...runtime.backends.forward.declared import forwarded_to
from ...runtime.contract.tool import Kind
from ...schema.documents import dotted
from ...schema.values import ABSENT, JsonObject, KeyPath, mapping, without, without_empty
from ...spec.backends.forward import target_of
from ...spec.backends.forward.lock import Locked
from ...spec.model import SECTIONS
from ...spec.source.diagnostics import Diagnostic
from ...spec.words import claim
from ..merge import Merge, value_at, with_changes
from ..patch import NewComments
from ..revise import SpecEditor
from ..type_uses import used_types
from ..yaml_text import comments_of

# The keys of each group go together. Each starts with the one that a user edits most.
_GROUPS = (
    ("does", "description"),
    ("input", "input_schema"),
    ("output", "output_schema", "content"),
)
_EFFECT_KEYS = ("effect", "idempotency", "open_world")


class Update:
    """Makes the changes in `editor`, which writes nothing."""

    def __init__(
        self, editor: SpecEditor, upstream: str, locked: Locked, *, settle: str | None, adds: bool
    ) -> None:
        self.editor, self._upstream, self._settle, self._adds = editor, upstream, settle, adds
        self._base = locked.written
        self._merge = Merge(takes_theirs=settle == "theirs", source="the server")
        self._origins: dict[KeyPath, KeyPath] = {}
        """For an entry of the spec, or a renamed input of one, its path in an import."""
        self.deleted = set(locked.deleted)
        self.held_back: list[str] = []
        """What is new, but is not added, since it may be an older entry under another name."""
        self.conflicts: list[Diagnostic] = []
        self.kept: list[Diagnostic] = []
        """The conflicts that `--settle mine` has ended."""
        self.written: JsonObject = {}
        """For the lock file: the newer import, with what the next update must still remember."""

    def merge(self, theirs: JsonObject, more: JsonObject, earlier_tools: JsonObject) -> None:
        """`more` has the upstream and its settings as they are to be.

        `earlier_tools` are those of `base`, with the comments that an import writes on them.
        """
        editor, base, ours = self.editor, self._base, self.editor.value
        wanted = ours | more
        for kind, section in SECTIONS.items():
            if (merged := self._section(kind, theirs)) or section in ours:
                wanted[section] = merged
        if "server" in theirs:
            sides = base.get("server", {}), ours["server"], theirs["server"]
            wanted["server"] = self._merge.members(*sides, ("server",))
        types = self._types(wanted, theirs.get("types", {}))
        if "types" in ours:
            wanted["types"] = {name: types[name] for name in ours["types"]}

        def with_new_types(value: JsonObject) -> JsonObject:
            used = used_types(value, types)
            needed = {name: each for name, each in types.items() if name in used}
            return value | without_empty({"types": needed | value.get("types", {})})

        editor.apply(wanted, with_new_types, self._comments(earlier_tools, theirs, wanted))
        refused = {
            at: f"it cannot be brought up to date, as {why}" for at, why in editor.refused.items()
        }
        reasons = self._merge.conflicts | refused
        self.conflicts = [
            Diagnostic(editor.spec.place(at), "conflict", f"{dotted(at)}: {why}")
            for at, why in reasons.items()
        ]
        if self._settle == "mine":
            self.kept, self.conflicts, reasons = self.conflicts, [], {}
        # An entry in conflict stays as it was, so that the next update finds the conflict again.
        # So does a field that the user has deleted, in case the server brings it back.
        lasting = [*(at[:2] for at in reasons), *self._merge.forgotten]
        self.written = with_changes(theirs, base, list(map(self._origin, lasting)))

    def _origin(self, at: KeyPath) -> KeyPath:
        length = next((n for n in (4, 2) if at[:n] in self._origins), 0)
        return (*self._origins.get(at[:length], ()), *at[length:])

    def _section(self, kind: Kind, theirs: JsonObject) -> JsonObject:
        section, spec = SECTIONS[kind], self.editor.spec
        merged = dict(mapping(self.editor.value.get(section)))
        was, now = (
            {target_of(kind, key, each): (key, each) for key, each in side.get(section, {}).items()}
            for side in (self._base, theirs)
        )
        own = [t.key for t in forwarded_to(self._upstream, spec.callables) if t.kind == kind]
        used = {key: target_of(kind, key, merged[key]) for key in own}
        # A new entry may be one that the user has hidden or tightened, under another name.
        unedited = {t for key, t in used.items() if t in was and merged[key] == was[t][1]}
        may_be_renamed = bool(was.keys() - now.keys() - unedited)
        for key, target in used.items():
            if target in was:
                self._origins[section, key] = (section, was[target][0])
                later = now[target][1] if target in now else ABSENT
                merged[key] = self._entry(was[target][1], merged[key], later, (section, key))
        self.deleted |= {f"{kind} {target}" for target in was}
        self.deleted -= {f"{kind} {target}" for target in used.values()}
        for target, (key, entry) in now.items() if self._adds else ():
            if target in used.values() or f"{kind} {target}" in self.deleted:
                continue
            if may_be_renamed:
                self.held_back.append(target)
            else:
                own_key = claim(
                    f"{self._upstream}_{key}" if key in merged else key, set(merged), "_"
                )
                merged[own_key], self._origins[section, own_key] = entry, (section, key)
        return {key: each for key, each in merged.items() if each is not ABSENT}

    def _entry(self, base: JsonObject, ours: JsonObject, theirs: Any, at: KeyPath) -> Any:
        if theirs is ABSENT:
            return self._merge.whole(base, ours, theirs, at)
        owned = ["forward", *(_EFFECT_KEYS if "annotations" in ours else ())]
        for keys in _GROUPS:
            b, o, t = (
                {key: side[key] for key in keys if key in side} for side in (base, ours, theirs)
            )
            # An `input` with no fields is left out, and is still of the same form.
            forms = {frozenset(side.keys() - {"input"}) for side in (b, o, t)}
            # In another form the user's edits, such as a deleted field, would be lost.
            if o != b and len(forms) > 1:
                owned += [
                    key
                    for key in keys
                    if key == "input" or not (key in b and key in o and key in t)
                ]
                owned += ["idempotency"] if keys[0] == "input" else []
        names = {
            mapping(each).get("to", name): name for name, each in mapping(ours.get("input")).items()
        }
        for name, own in names.items():
            self._origins[*at, "input", own] = (*self._origins[at], "input", name)
        left_out = {*ours["forward"].get("fixed", ()), *(set(names.values()) - names.keys())}
        if not self._adds:
            fields = without(theirs.get("input", {}), *base.get("input", ()), *names)
            left_out |= {name for name, each in fields.items() if each.get("optional")}

        def as_ours(side: JsonObject) -> JsonObject:
            fields = without(side.get("input", {}), *left_out)
            inputs = {names.get(name, name): each for name, each in fields.items()}
            return without(side | ({"input": inputs} if "input" in side else {}), *owned)

        return self._merge.members(as_ours(base), ours, as_ours(theirs), at)

    def _types(self, wanted: JsonObject, theirs: JsonObject) -> JsonObject:
        """Every type that the spec may need, merged. One that it no longer uses stays as it is."""
        base, ours = self._base.get("types", {}), mapping(self.editor.value.get("types"))
        types, done = theirs | ours, set[str]()
        while (
            names := (used_types(wanted, types) & ours.keys() & base.keys() & theirs.keys()) - done
        ):
            for name in sorted(names):
                types[name] = self._merge.value(
                    base[name], ours[name], theirs[name], ("types", name)
                )
            done |= names
        return types

    def _comments(
        self, earlier: JsonObject, theirs: JsonObject, wanted: JsonObject
    ) -> dict[KeyPath, NewComments]:
        """The comments about a doubtful effect that the newer import adds, or no longer has."""
        found: dict[KeyPath, NewComments] = {}
        for at, origin in self._origins.items():
            if len(at) == 2 and at[0] == "tools" and origin[1] in earlier:
                new_tool = value_at(theirs, origin)
                old, new = (
                    comments_of(each).get("effect", []) for each in (earlier[origin[1]], new_tool)
                )
                is_followed = value_at(wanted, (*at, "effect")) == mapping(new_tool).get("effect")
                if old != new and is_followed:
                    found[*at, "effect"] = NewComments(old, new)
        return found
