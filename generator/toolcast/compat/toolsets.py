"""Changes to toolsets. Every way of starting the server must still serve what it served."""

from collections.abc import Iterator

from ..spec import Spec, ToolSpec
from .change import Change


def toolset_changes(old: Spec, new: Spec) -> Iterator[Change]:
    for name, toolset in old.toolsets.items():
        if name not in new.toolsets:
            message = f"--toolsets {name} now stops the start"
            yield Change("breaking", "toolset-removed", "", message, name)
        elif toolset.default and not new.toolsets[name].default:
            message = f"the toolset {name} is no longer served by default"
            yield Change("breaking", "toolset-off-by-default", "", message, name)


def membership_changes(was: ToolSpec, now: ToolSpec, old: Spec, new: Spec) -> Iterator[Change]:
    """The change, if one tool is now in another toolset or in none."""
    if was.toolset == now.toolset:
        return
    if now.toolset is None:
        yield Change("notice", "toolset-moved", was.label, "it is now always served")
        return
    # Where there were no toolsets, nobody can have chosen among them.
    is_safe = not old.toolsets and new.toolsets[now.toolset].default
    message = f"it is now served only with the toolset {now.toolset}"
    yield Change("notice" if is_safe else "breaking", "toolset-moved", was.label, message)
