"""`forward`: a call of another MCP server, which serves a tool in place of a handler."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ....runtime.backends.forward.declared import CALLER, Command, Forward, McpUrl, Pin
from ....runtime.backends.settings import settings_in
from ....runtime.support.uris import UriTemplate
from ....schema.values import JsonObject, without
from ...expressions import check_expression
from ...findings import Check, Server
from ...model import ToolSpec
from ...source.diagnostics import did_you_mean
from ...traits.keys import closed, map_of, ref, text, typed
from ...traits.projected import sources_of
from ...traits.trait import EVERY_KIND, BackendTrait, Draft, Verdict
from ..reading import own_inputs, read_errors, refuse_headers
from ..settings import ALWAYS_SET_HINT
from .lock import lock_path, read_lock

TARGET_KEYS = {"tool": "tool", "resource": "uri", "prompt": "prompt"}
"""For each kind, the key of `forward` that says what it leads to."""
_KEYS = {
    "upstream": text("Which of the `upstreams` it goes to, if several are MCP servers."),
    "tool": text("The other server's name for the tool. By default it is this one's key."),
    "prompt": text("The same for a prompt."),
    "uri": text("For a resource, the other server's URI. By default it is this one's."),
    "fixed": typed(
        "object",
        "Arguments that every call sends, by the other server's names. In their texts, "
        "`{name}` is a setting or `caller`.",
    ),
    "failed": text(
        "JMESPath that is true of a result's data if the call failed, for a server that "
        "does not set `isError`."
    ),
    "errors": map_of(
        "Texts, each with the error that it means if the other server's error holds it.",
        typed("string"),
        propertyNames={"minLength": 1},
    ),
}
_OF_AN_OPEN_OBJECT = {"type", "description", "title", "properties", "required", "$schema", "$defs"}


class Forwarded(BackendTrait):
    runtime_module = "toolcast.runtime.forward"
    is_open_world = True
    picks_fields = True
    passes_content = True
    kinds = EVERY_KIND
    keys = {"forward": ref("forward")}
    definitions = {
        "forward": closed(
            "What another MCP server is asked in place of a handler, as in `{tool: read_file}`.",
            _KEYS,
        )
    }
    codes = (
        "RATE_LIMITED",
        "UPSTREAM_REFUSED",
        "UPSTREAM_BAD_ANSWER",
        "UPSTREAM_CHANGED",
        "CONFIRMATION_UNAVAILABLE",
    )

    def read(self, draft: Draft) -> None:
        if draft.backend is not self:
            return
        declared, context = draft.declared["forward"], draft.context
        servers = [n for n, each in context.upstreams.items() if isinstance(each, Command | McpUrl)]
        for key in declared.keys() & without(TARGET_KEYS, draft.kind).values():
            hint = f"Write `{TARGET_KEYS[draft.kind]}`."
            draft.report(
                ("forward", key), "conflict", f"a {draft.kind} has no `{key}`", hint, key=True
            )
        errors = read_errors(draft, "forward")
        if "fixed" in declared:
            context.document.check_exact((*draft.at, "forward", "fixed"))
        if "failed" in declared:
            check_expression(context.document, declared["failed"], (*draft.at, "forward", "failed"))
        renamed = draft.arguments.take_top_level("to") if draft.arguments else {}
        forward = Forward(
            upstream=draft.upstream_among(servers, "an MCP server's `command` or `mcp`"),
            target=target_of(draft.kind, str(draft.at[-1]), draft.declared),
            renamed={name: each.value for name, each in renamed.items()},
            fixed=declared.get("fixed", {}),
            settings=_settings_in_fixed(draft),
            is_raw=draft.arguments is None or None,
            failed=declared.get("failed"),
            errors=errors,
            **_sources(draft),
        )
        _check_names(draft, forward)
        draft.members["forward"] = replace(forward, pin=_pin(draft, forward))

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        """A new pin alone changes nothing for a caller."""
        was, now = (each.forward and without(vars(each.forward), "pin") for each in (old, new))
        if was != now:
            yield Verdict("notice", "forward-changed", "it asks the other server in another way")

    def checks(self, server: Server) -> list[Check]:
        from .verify import server_checks

        return server_checks(server)


def target_of(kind: str, key: str, declared: JsonObject) -> str:
    usual = declared.get("uri", "") if kind == "resource" else key
    return str(declared["forward"].get(TARGET_KEYS[kind], usual))


def _settings_in_fixed(draft: Draft) -> tuple[str, ...]:
    """Braces around any other word are text."""
    context, named = draft.context, settings_in(draft.declared["forward"].get("fixed"))
    names = tuple(dict.fromkeys(each for each in named if each in (CALLER, *context.settings)))
    for name in set(names).intersection(context.optional_settings):
        message = f"every call needs {name}, which may be unset"
        draft.report(("forward", "fixed"), "conflict", message, ALWAYS_SET_HINT)
    return names


def _sources(draft: Draft) -> JsonObject:
    if (raw := draft.declared.get("output_schema")) is not None:
        # No field of it can be marked, so all that it holds counts as untrusted.
        draft.members["untrusted"] = ("[]",)
        if raw.get("type") != "object" or raw.keys() - _OF_AN_OPEN_OBJECT:
            message = "a forwarded result gains `untrusted_fields`, so it must be an open object"
            draft.conflict("output_schema", message, "Declare its fields under `output`.")
    refuse_headers(draft, "an MCP server's result")
    return sources_of(draft, draft.result) if draft.result else {}


def _check_names(draft: Draft, forward: Forward) -> None:
    sent = {name: forward.renamed.get(name, name) for name in own_inputs(draft)}
    counts = Counter([*sent.values(), *forward.fixed])
    for name in (name for name in sent if counts[sent[name]] > 1):
        message, hint = f"the server's {sent[name]} is given twice", "Keep one of the two."
        draft.report(("input", name), "conflict", message, hint, key=True)
    if draft.kind != "resource" or not forward.target:
        return
    try:
        variables = UriTemplate(forward.target).names
    except ValueError as error:
        if "uri" in draft.declared["forward"]:
            draft.report(("forward", "uri"), "bad-uri", str(error))
        return
    if odd := sorted(counts.keys() ^ set(variables)):
        message = f"{odd[0]} must be both an input and a variable of {forward.target}"
        draft.conflict("forward", message, "Give `forward.uri`, `to` or `forward.fixed`.")


def _pin(draft: Draft, forward: Forward) -> Pin | None:
    """Check a tool against what the lock file says of its server, if it says anything."""
    project = draft.context.project
    if not (project and (locked := read_lock(project).get(forward.upstream))):
        return None
    from ....runtime.backends.forward.listing import Listed
    from .fit import plain_misfits, sent_schema

    entry = locked.entries.get((draft.kind, forward.target))
    if entry is None and draft.kind != "resource":  # a server may serve URIs that it does not list
        names = [name for kind, name in locked.entries if kind == draft.kind]
        hint = did_you_mean(forward.target, names, "If it is new, run `toolcast import --update`.")
        message = f"{lock_path(project.spec).name} has no {draft.kind} named {forward.target}"
        draft.report(("forward",), "unknown-tool", message, hint, key=True)
    if entry is None:
        return None
    own = tuple(draft.arguments.added) if draft.arguments else ()
    inputs = draft.arguments.schema if draft.arguments else draft.input_schema
    sent = sent_schema(inputs, forward, own)
    for each in plain_misfits(draft.kind, forward, sent, entry, own):
        draft.report(each.at, "upstream-misfit", each.what, each.edit, key=True)
    return Listed(entry).pin if draft.kind == "tool" else None
