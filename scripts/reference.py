"""Fills the `<!-- generated: NAME -->` blocks of docs/ from the code. `--check` only compares."""

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from toolcast.rules import RULES
from toolcast.rules.rule import CRITERIA
from toolcast.runtime.support.errors import BUILT_IN
from toolcast.saving import save
from toolcast.schema.values import as_text
from toolcast.spec.backends import BACKENDS
from toolcast.spec.fields import building as fields
from toolcast.spec.format import format_shape

from .limit_tables import call_limits, generator_limits, job_limits, shared_limits, upstream_limits
from .markdown import table

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_DURATION = re.compile(r" A duration, such as .*")  # the page says that once
_FORMAT = format_shape().node
_SECTIONS = {
    "server": "`server`",
    "registry": "`server.registry`",
    "upstream": "`upstream`",
    "auth": "An upstream's `auth`",
    "client_credentials": "`auth.client_credentials`",
    "login": "`auth.login`",
    "tool": "A tool",
    "idempotency": "A tool's `idempotency`",
    "paginate": "A tool's `paginate`",
    "wait": "A tool's `wait`",
    "job": "A tool's `job`",
    "http": "A tool's `http`",
    "paging": "`http.paging`",
    "poll": "`http.poll`",
    **{each.key: f"A tool's `{each.key}`" for each in BACKENDS if each.key in each.definitions},
    "part": "A kind of `content`",
    "confirm": "A tool's `confirm`",
    "question": "A question in `ask`",
    "deprecated": "A tool's `deprecated`",
    "error": "An error",
    "toolset": "A toolset",
}


def _key_list(node: dict[str, Any], only: Sequence[str] = ()) -> str:
    """A list of the keys of one object in the spec's format, or of those in `only`."""

    def line(key: str, member: dict[str, Any]) -> str:
        target = _FORMAT["$defs"].get(member.get("$ref", "").rpartition("/")[2], {})
        text = _DURATION.sub("", member.get("description") or target["description"])
        if "enum" in member:
            text += f" One of {', '.join(f'`{choice}`' for choice in member['enum'])}."
        note = " (required)" if key in node.get("required", ()) else ""
        if "default" in member:
            note = f" (default `{as_text(member['default'])}`)"
        return f"- `{key}`{note}: {text}\n"

    members = node["properties"]
    return "".join(line(key, members[key]) for key in only or members)


def spec_keys() -> str:
    sections = {"The top level": _key_list(_FORMAT)}
    sections |= {title: _key_list(_FORMAT["$defs"][name]) for name, title in _SECTIONS.items()}
    of_grants = _FORMAT["$defs"]["client_credentials"]["properties"]
    for way in ("refresh_token", "exchange"):
        (key,) = _FORMAT["$defs"][way]["properties"].keys() - of_grants
        about = _FORMAT["$defs"][way]["properties"][key]["description"]
        sections[_SECTIONS["client_credentials"]] += (
            f"\n`{way}` has these, with `client_secret` optional, and `{key}`: {about}\n"
        )
    tool_keys = _FORMAT["$defs"]["tool"]["properties"]
    for kind in ("resource", "prompt"):
        node = _FORMAT["$defs"][kind]
        shared = [key for key, member in node["properties"].items() if member == tool_keys.get(key)]
        rest = _key_list(node, [key for key in node["properties"] if key not in shared])
        also = ", ".join(f"`{key}`" for key in shared)
        sections[f"A {kind}"] = f"{rest}\nThese are as for a tool: {also}.\n"
    own = ("type", *fields.OWN_KEYWORDS)
    sections["What a field adds to JSON Schema"] = _key_list(_FORMAT["$defs"]["subschema"], own)
    return "\n".join(f"## {title}\n\n{keys}" for title, keys in sections.items())


def rules() -> str:
    def section(letter: str) -> str:
        found = (rule for rule in RULES.values() if rule.criterion == letter)
        lines = (f"- `{r.id}` ({r.severity}, {r.impact}): {r.reason}\n" for r in found)
        return f"## {letter}. {CRITERIA[letter]}\n\n{''.join(lines)}"

    return "\n".join(map(section, CRITERIA))


def errors() -> str:
    rows = (
        [f"`{code}`", info.when, "yes" if info.retryable else "no", info.status]
        for code, info in BUILT_IN.items()
    )
    return table(["Code", "When", "Retryable", "REST status"], rows)


_LIMITS = (call_limits, shared_limits, upstream_limits, job_limits, generator_limits)
_BLOCKS: dict[str, Callable[[], str]] = {
    maker.__name__: maker for maker in (spec_keys, rules, errors, *_LIMITS)
}


def main() -> None:
    stale = []
    for page in sorted(DOCS.rglob("*.md")):
        text = page.read_text("utf-8")
        fresh = _BLOCK.sub(lambda found: found[1] + _BLOCKS[found[2]]() + found[3], text)
        if fresh != text and "--check" in sys.argv:
            stale.append(f"{page.relative_to(DOCS.parent)} is stale. Run `make generate`.")
        elif fresh != text:
            save({page: fresh.encode()})
    sys.exit("\n".join(stale) or None)


if __name__ == "__main__":
    main()
