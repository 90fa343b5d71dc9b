import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from toolcast.runtime.support import log


def test_threads_do_not_count_on_the_same_room_in_stderr(monkeypatch):
    """The stand-in is a pipe with room for one line. A second write to a real one would block."""
    written = []

    def select(readers, writers, errors, timeout):
        has_room = not written
        time.sleep(0.01)
        return [], writers if has_room else [], []

    monkeypatch.setattr(log, "select", SimpleNamespace(select=select))
    monkeypatch.setattr(log, "_goes_to_a_file", lambda: False)
    monkeypatch.setattr(log, "_stalled", False)
    monkeypatch.setattr(sys, "stderr", SimpleNamespace(write=written.append))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: log.log_call("t", "\ud800", "OK", number), range(8)))
    assert len(written) == 1
