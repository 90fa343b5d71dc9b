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


def move(was: ToolSpec, now: ToolSpec, old: Spec, new: Spec) -> Iterator[Change]:
    if was.toolset == now.toolset:
        return
    # Where there were no toolsets, nobody can have chosen among them.
    is_kept = now.toolset is None or (not old.toolsets and new.toolsets[now.toolset].default)
    message = f"it is now served only with the toolset {now.toolset}"
    message = message if now.toolset else "it is now always served"
    yield Change("notice" if is_kept else "breaking", "toolset-moved", was.label, message)
