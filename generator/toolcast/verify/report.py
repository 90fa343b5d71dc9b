"""The report on a spec's trials, as text for a person and as JSON."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from ..compat.excerpts import excerpts
from ..importers import yaml_text
from ..runtime.support.secrets import mask
from ..schema.collecting import grouped
from ..schema.values import JsonObject, KeyPath, listed, map_strings, without
from ..spec import Spec, ToolSpec
from ..spec.findings import THE_OUTPUT, Difference, Field, Finding, Section, Status, Trial, some
from ..spec.source.diagnostics import visible

_WIDTH = 100
_NOTES_SHOWN = 10
_NAMES_SHOWN = 12
_UNUSED_SHOWN = 40


class _Entry(NamedTuple):
    key: str
    tool: ToolSpec
    trial: Trial


class Report:
    def __init__(
        self, spec: Spec, trials: Mapping[str, Trial], differences: Sequence[Difference] = ()
    ) -> None:
        self._spec, self._differences = spec, differences
        unchecked = Trial(why_not="No upstream is behind it. Test it with `check_contract`.")
        entries = [
            _Entry(_key(tool), tool, trials.get(tool.label, unchecked))
            for tool in spec.callables
            if tool.kind != "prompt" or tool.action
        ]
        order = get_args(Status)
        self._entries = sorted(entries, key=lambda each: order.index(each.trial.status))
        self._counts = Counter(each.trial.status for each in entries)
        self._is_unfinished = any(each.trial.is_unfinished for each in entries)
        self._users = grouped((path, each) for each in entries for path in _in_types(each.tool))
        """For each place in `types`, the tools that have a field from it."""

    @property
    def has_passed(self) -> bool:
        """A run that tried nothing, or that was cut short, has not shown that all is well."""
        has_faults = self._counts["fails"] or self._counts["loses"]
        return bool(self._counts["ok"]) and not (has_faults or self._is_unfinished)

    def as_json(self) -> JsonObject:
        tools = [self._tool_as_json(each) for each in self._entries]
        counts = {status: self._counts[status] for status in get_args(Status)}
        changes = [
            map_strings(without(each._asdict(), "is_unused"), mask) for each in self._differences
        ]
        report = {"spec": self._spec.source, "passed": self.has_passed, **counts, "tools": tools}
        return report | ({"changes": changes} if changes else {})

    def as_text(self) -> str:
        parts = [
            change_lines(self._differences),
            *self._findings(),
            *self._missing_keys(),
            self._passed(),
            self._notes(),
            self._untried(),
            self._summary(),
        ]
        # Much of this is an upstream's text, which must not steer the terminal or start a line.
        return "\n\n".join("\n".join(map(_shown, lines)) for lines in parts if lines)

    def _tool_as_json(self, entry: _Entry) -> JsonObject:
        trial = entry.trial
        findings = [
            {
                "what": mask(each.what),
                "edit": mask(self._edit(entry, each)),
                "place": self._place(entry.tool, each),
                "path": list(self._path(entry.tool, each)),
            }
            for each in sorted(trial.findings, key=lambda each: each.harm)
        ]
        return {
            "tool": entry.key,
            "status": trial.status,
            "tried_with": mask(trial.tried_with),
            "findings": findings,
            "needs": list(trial.needs),
            "notes": [mask(note) for note in (trial.why_not, *trial.notes) if note],
            **({"missing_keys": trial.missing_keys} if trial.missing_keys else {}),
        }

    def _findings(self) -> Iterator[list[str]]:
        """A block for each tool. An edit that several tools need is given with the first."""
        found = [(entry, each) for entry in self._entries for each in entry.trial.findings]
        sharing = grouped(
            ((self._place(entry.tool, each), self._edit(entry, each)), (entry, each))
            for entry, each in sorted(found, key=lambda pair: pair[1].harm)
        )
        blocks: dict[str, list[str]] = {}
        for (place, edit), ((entry, finding), *others) in sharing.items():
            given = f" ({entry.trial.tried_with})" if entry.trial.tried_with else ""
            lines = blocks.setdefault(entry.key, [f"{entry.trial.status}: {entry.key}{given}"])
            lines += [*_wrapped(finding.what, "  - "), *_wrapped(f"{place}: {edit}", "  > ")]
            if also := dict.fromkeys(other.key for other, _ in others if other is not entry):
                lines += _wrapped(f"The same edit is needed for {', '.join(also)}.", "    ")
        yield from blocks.values()

    def _missing_keys(self) -> Iterator[list[str]]:
        for key, tool, trial in self._entries:
            for name in trial.missing_keys:
                place = self._spec.place(tool.at)
                lines = yaml_text.entry(
                    trial.missing_keys, name, (*map(str, tool.at), name), 4, as_block=True
                )
                yield [f"{place.file}:{place.line}: {key} has no `{name}`. It would be:", *lines]

    def _passed(self) -> list[str]:
        keys = [each.key for each in self._entries if each.trial.status == "ok"]
        return _wrapped(", ".join(keys), "ok: ")

    def _notes(self) -> list[str]:
        notes = [(note, each.key) for each in self._entries for note in each.trial.notes]
        groups = sorted(grouped(notes).items(), key=lambda pair: -len(pair[1]))
        items = (f"{some(keys, 3)}: {note}" for note, keys in groups[:_NOTES_SHOWN])
        lines = [line for item in items for line in _wrapped(item, "  - ")]
        if len(groups) > _NOTES_SHOWN:
            lines.append(f"  `--format json` has {len(groups) - _NOTES_SHOWN} more.")
        return ["notes:", *lines] if lines else []

    def _untried(self) -> list[str]:
        lines = []
        reasons = [(each.trial.why_not, each) for each in self._entries if each.trial.why_not]
        for why, entries in grouped(reasons).items():
            names = [f"{e.key}({','.join(e.trial.needs)})".removesuffix("()") for e in entries]
            lines += [*_wrapped(why, "  - "), *_wrapped(some(names, _NAMES_SHOWN), "    ")]
        return ["not tried:", *lines] if lines else []

    def _summary(self) -> list[str]:
        counts = ", ".join(f"{status} {self._counts[status]}" for status in get_args(Status))
        line = f"{self._spec.source}: {counts}"
        if self._counts["not tried"] == len(self._entries):
            return [f"{line}. Nothing could be tried, so this is no pass."]
        return [f"{line}. The run was cut short." if self._is_unfinished else line]

    def _edit(self, entry: _Entry, finding: Finding) -> str:
        """The edit, with what only the spec can tell: its types' names, and who shares them."""
        if THE_OUTPUT in finding.edit and self._spec.document:
            named = self._spec.document.node((*entry.tool.at, "output")).value
            return finding.edit.replace(THE_OUTPUT, named if isinstance(named, str) else THE_OUTPUT)
        if not (others := self._might_break(entry.tool, finding)):
            return finding.edit
        name, keys = self._path(entry.tool, finding)[1], some((each.key for each in others), 3)
        if any(each.trial.status != "not tried" for each in others):
            own = f"The type `{name}` is shared with {keys}, so give this tool a copy of it."
            return f"{own} In that copy: {finding.edit}"
        return f"{finding.edit} Edit a copy of `{name}` if it is right for {keys} (not tried)."

    def _might_break(self, tool: ToolSpec, finding: Finding) -> list[_Entry]:
        """The tools that share the place of an edit, and were not found to need it."""
        if finding.only_widens:
            return []
        path = self._path(tool, finding)

        def needs_it(other: _Entry) -> bool:
            alike = (each for each in other.trial.findings if each.edit == finding.edit)
            return any(self._path(other.tool, each) == path for each in alike)

        return [each for each in self._users.get(path, ()) if not needs_it(each)]

    def _place(self, tool: ToolSpec, finding: Finding) -> str:
        place = self._spec.place(self._path(tool, finding))
        return f"{place.file}:{place.line}"

    def _path(self, tool: ToolSpec, finding: Finding) -> KeyPath:
        """Where in the spec a finding's edit goes, which is in `types` for a field of a type."""
        if isinstance(finding.at, Section):
            return finding.at.path
        if not isinstance(finding.at, Field):
            return (*tool.at, *finding.at)
        side, pointer, keyword = finding.at
        schema, document = tool.sides[side], self._spec.document
        path = written = schema.written_at.get(pointer, (*tool.at, side))
        while keyword and document:
            declared = document.node(path).members
            if keyword in declared:
                return (*path, keyword)
            names = listed(declared["type"].value) if "type" in declared else []
            types = document.root.value.get("types", {})
            if not (named := next((name for name in names if name in types), None)):
                break
            path = ("types", named)
        return written


def change_lines(differences: Sequence[Difference]) -> list[str]:
    """Each changed part of a long text is given whole, as any could hold an order to a model."""
    lines, is_long = [], sum(each.is_unused for each in differences) > _UNUSED_SHOWN
    for subject, changes in grouped((each.subject, each) for each in differences).items():
        if is_long and changes[0].is_unused:
            short = f"{subject}, which the spec leaves out: `verify --format json` says how"
            lines += _wrapped(short, "changed: ")
            continue
        lines += _wrapped(subject, "changed: ")
        for each in changes:
            lines += _wrapped(each.what, "  - ")
            old, new = (
                excerpts(each.old, each.new) if each.old and each.new else (each.old, each.new)
            )
            for label, text in (("old", old), ("new", new)):
                lines += [] if text is None else _wrapped(text or '""', f"    {label}: ")
    return lines


def _key(tool: ToolSpec) -> str:
    return tool.key if tool.kind == "tool" else f"{tool.kind}:{tool.key}"


def _in_types(tool: ToolSpec) -> set[KeyPath]:
    places = (path for side in tool.sides.values() for path in side.written_at.values())
    return {path for path in places if path[0] == "types"}


def _wrapped(text: str, start: str) -> list[str]:
    """Further lines start with blanks alone, so an upstream's text cannot pass for an item.

    The text is masked first, since a secret that a line break had split would not be found.
    """
    return textwrap.wrap(
        _shown(text),
        _WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _shown(text: str) -> str:
    return visible(mask(text))
