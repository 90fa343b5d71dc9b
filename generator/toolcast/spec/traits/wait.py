"""`wait`: a read that returns once there is something to return, or when its time is up."""

from collections.abc import Iterator

from ...runtime.contract.names import WAIT_FIELD
from ...runtime.support import limits
from ..model import ToolSpec
from .keys import closed, integer, ref
from .trait import Draft, Trait, Verdict

# Many hosts give up on a call after 60 seconds.
DEFAULT_SECONDS = 25
MAX_SECONDS = 50
_KEYS = {
    "default": integer("The default `timeout_seconds`.", minimum=0, default=DEFAULT_SECONDS),
    "max": integer(
        "The highest `timeout_seconds`. It must be under the tool's `timeout`.", default=MAX_SECONDS
    ),
}


class Waits(Trait):
    keys = {"wait": ref("wait")}
    definitions = {
        "wait": closed(
            "Adds `timeout_seconds` to a `read` tool, whose handler may then use `ctx.wake_when`.",
            _KEYS,
        )
    }

    def read(self, draft: Draft) -> None:
        if draft.declared.get("wait") is None:
            return
        if not draft.read_only:
            draft.conflict("wait", "only a read tool can wait", "Set `effect: read`.")
        for key in ("confirm", "ask", *draft.backend.keys):
            if key in draft.declared:
                draft.conflict("wait", f"a tool with `{key}` cannot wait", "Remove one of them.")
        default, most = draft.default_and_max("wait", DEFAULT_SECONDS, MAX_SECONDS)
        if most >= (timeout := draft.members.get("timeout", limits.TIMEOUT_SECONDS)):
            message = f"a call may wait {most} seconds, but times out after {timeout:g}"
            draft.conflict("wait", message, "Raise `timeout`, or lower `max`.")
        about = "The longest to wait. With 0, the call returns at once."
        field = integer(about, minimum=0, maximum=most, default=default)
        draft.add_field("wait", "input", WAIT_FIELD, field)
        draft.members["wait"] = True

    def sentences(self, tool: ToolSpec) -> Iterator[str]:
        if tool.wait:
            yield f"Waits for up to {WAIT_FIELD}. Running out of time is not an error."

    def changes(self, old: ToolSpec, new: ToolSpec) -> Iterator[Verdict]:
        if old.wait and not new.wait:
            yield Verdict("breaking", "wait-withdrawn", "it no longer waits")
        elif new.wait and not old.wait:
            yield Verdict("notice", "wait-added", "it may now wait before it returns")
