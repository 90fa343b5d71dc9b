"""Rules of criteria F and G: calls are safe to retry, and annotations tell the truth."""

import re
from collections.abc import Iterator

from ..runtime.contract.questions import CONFIRM_SENTENCE
from ..schema.documents import dotted
from ..spec import ToolSpec
from ..spec.words import DESTROYING
from .rule import Check, Criterion, Subject
from .vocabulary import changing_verb
from .walk import written_at

_IDEMPOTENCY_KEY = re.compile(
    r"idempotency[_-]?(key|token)|client[_-]?(request[_-]?)?token", re.IGNORECASE
)
# Doing one of these twice usually makes two of something.
_ADDING = {"send", "create", "add", "insert", "upload", "publish", "submit"}
_SURELY_CHANGING = {"delete", "destroy", "purge", "erase", "wipe", "kill", "revoke"}
_PATCH_EXAMPLE = (
    "{upstream: {url: 'https://example.com'}, tools: {edit_note: {effect: write, "
    "http: {request: PATCH /note}, input: {public: {type: boolean, %s}}}}}"
)


def _verb(tool: ToolSpec, subject: Subject) -> str | None:
    return changing_verb(tool.key if subject.spec.namespace else tool.name)


@Criterion.F.tool_rule(
    "tools are declared read-only or idempotent, or take a key",
    "tools are not declared safe to retry",
    impact="misleads",
    hint="Add `idempotency: {key: required}`, or `idempotency: natural` if repeats change nothing.",
    list_hint="Take an `idempotency_key` argument, or set `idempotentHint` if repeats change "
    "nothing.",
    bad="effect: write",
    good="{effect: write, idempotency: {key: required}}",
)
def retry_safe(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Agents retry a call after a timeout. A tool with side effects then acts twice, unless it
    takes an idempotency key or is naturally idempotent. Only what the tool declares is checked. The
    impact is `style`, unless its name says that it adds something, as `send` does."""
    verb, given = _verb(tool, subject), tool.annotations or {}
    has_key = any(map(_IDEMPOTENCY_KEY.fullmatch, tool.input.shape.properties))
    if tool.is_idempotent or has_key:
        yield Check(True)
    elif "readOnlyHint" in given or "idempotentHint" in given or verb:
        if tool.intent and "readOnlyHint" in given:
            declared = "its `effect` is not read, and it declares no `idempotency`"
        elif "idempotentHint" in given:
            declared = "it declares `idempotentHint: false`, and takes no key"
        else:
            declared = "it declares neither `readOnlyHint: true` nor `idempotentHint`, nor a key"
        yield Check(False, declared, impact=None if verb in _ADDING else "style")
    else:
        yield Check(None, "a tool does not say whether it has side effects")


def _patches(tool: ToolSpec) -> bool:
    return tool.action is not None and tool.action.patched is not None


@Criterion.G.tool_rule(
    "PATCH requests send only what the caller gave",
    "PATCH requests overwrite what the caller left out",
    covers=_patches,
    applies=lambda subject: any(map(_patches, subject.spec.tools)),
    impact="breaks",
    hint="Write `optional: true` in place of the default, or send the value with `http.fixed`.",
    bad=_PATCH_EXAMPLE % "default: true",
    good=_PATCH_EXAMPLE % "optional: true",
)
def no_default_in_patch(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A default is sent whenever its input is left out. In the body of a PATCH it replaces the
    stored value, so an edit of a private page's title would also make it public."""
    in_body = (tool.action and tool.action.patched) or ()
    found = [
        Check(False, f"{dotted((*path, name))} has a default", written_at(tool.input, child))
        for path, shape in tool.input.shape.walk()
        for name, child in shape.properties.items()
        # A list is sent whole, so a default within an item replaces nothing.
        if name in shape.defaults and (*path, name)[0] in in_body and "*" not in path
    ]
    yield from found or [Check(True)]


@Criterion.G.tool_rule(
    "tools are annotated",
    "tools lack annotations",
    impact="style",
    hint="Set `effect` and `open_world`, from which the annotations are derived.",
    list_hint="Set `readOnlyHint` in its `annotations`, and `destructiveHint` if it is not "
    "read-only.",
    bad="effect: null",
    good="effect: read",
)
def annotated(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Hosts use a tool's annotations to decide whether a call needs the user's consent, and whether
    it may be repeated."""
    given = tool.annotations or {}
    if "readOnlyHint" not in given and not tool.hint("destructiveHint"):
        yield Check(False, "it does not say whether it is read-only")
    else:
        # MCP's default, an open world, is safe. So only a tool in the declared form must say.
        yield Check("openWorldHint" in given or not tool.intent, "open_world is missing")


@Criterion.G.tool_rule(
    "annotations agree with each other and the name",
    "tools have annotations that contradict each other or the name",
    impact="misleads",
    hint="Declare the effect that it really has, or rename it.",
    list_hint="Correct `readOnlyHint` and `destructiveHint`, or rename it.",
    bad="tools: {delete_note: {effect: read}}",
    good="tools: {delete_note: {effect: destructive, idempotency: natural}}",
)
def truthful_annotations(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """A host may run a read-only tool without asking, in parallel with others, and again if the
    connection drops. That does harm if the tool is not really read-only."""
    verb, given = _verb(tool, subject), tool.annotations or {}
    if not given.keys() & {"readOnlyHint", "destructiveHint"}:
        yield Check(None, "a tool has no annotations")
    elif tool.read_only and tool.hint("destructiveHint"):
        yield Check(False, "it is marked both read-only and destructive")
    elif tool.read_only and verb:
        # A tool that creates a chart may change nothing, but one that deletes does.
        message = f"its name says {verb}, but it is marked read-only"
        yield Check(False, message, impact="breaks" if verb in _SURELY_CHANGING else None)
    else:
        is_understated = verb in DESTROYING - {"remove"} and given.get("destructiveHint") is False
        yield Check(not is_understated, f"its name says {verb}, but it is marked not destructive")


@Criterion.G.tool_rule(
    "destructive tools say that they ask first",
    "destructive tools do not say that they ask first",
    covers=lambda tool: tool.hint("destructiveHint"),
    applies=lambda subject: any(tool.hint("destructiveHint") for tool in subject.spec.tools),
    severity="note",
    impact="style",
    hint="Add `confirm`, with the question that the user should see.",
    list_hint="Ask the user through elicitation, and say so in the description.",
    bad="{effect: destructive, idempotency: natural}",
    good="{effect: destructive, idempotency: natural, confirm: 'Destroy {id}?'}",
)
def confirm_destructive(tool: ToolSpec, subject: Subject) -> Iterator[Check]:
    """Hosts let a user allow a tool once and for all. Only the server can insist that the user is
    asked before each call."""
    asks = tool.confirm or CONFIRM_SENTENCE.removesuffix(".") in (tool.description or "")
    message = "it is marked destructive, and does not say that it asks the user first"
    yield Check(bool(asks), message)
