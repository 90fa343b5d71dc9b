"""Runs an action at a deadline, such as one that interrupts a blocked thread.

One background thread serves all alarms, and ends when there are none.
"""

import contextlib
import threading
import time
from collections.abc import Callable

_TICK_SECONDS = 0.2

_due: dict[Callable[[], None], float] = {}
_lock = threading.Lock()
_watcher: threading.Thread | None = None


def set_alarm(action: Callable[[], None], seconds: float) -> None:
    """Call `action` after about this many seconds. It must not block, or set or clear alarms."""
    global _watcher
    with _lock:
        _due[action] = time.monotonic() + seconds
        if not (_watcher and _watcher.is_alive()):
            _watcher = threading.Thread(target=_watch, name="toolcast-alarms", daemon=True)
            _watcher.start()


def clear_alarm(action: Callable[[], None]) -> None:
    """Once this returns, the action has either ended or will never begin."""
    with _lock:
        _due.pop(action, None)


def _watch() -> None:
    global _watcher
    while True:
        time.sleep(_TICK_SECONDS)
        with _lock:
            if not _due:
                _watcher = None
                return
            now = time.monotonic()
            for action in [action for action, due in _due.items() if due <= now]:
                del _due[action]
                with contextlib.suppress(Exception):
                    action()
