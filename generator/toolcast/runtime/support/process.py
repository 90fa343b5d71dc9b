"""How a server's process handles SIGTERM and SIGINT, and how it exits."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator
from types import FrameType
from typing import Any

from . import limits

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_previous_handlers: dict[int, Any] = {}
_forking = threading.local()


@contextlib.contextmanager
def stopping_with(stop: Callable[[], object]) -> Iterator[None]:
    """Inside the block, SIGTERM and SIGINT call `stop`, in this process but not in its forks."""
    for number in _STOP_SIGNALS:
        _previous_handlers[number] = signal.signal(number, lambda *_: stop())
    try:
        yield
    finally:
        _restore_handlers()


def also_on_sigterm(action: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """If the server around us handles SIGTERM, have the signal run `action` on this loop first."""
    loop, theirs = asyncio.get_running_loop(), signal.getsignal(signal.SIGTERM)
    if not callable(theirs) or threading.current_thread() is not threading.main_thread():
        return

    def handle(number: int, frame: FrameType | None) -> None:
        if loop.is_running():
            acting = asyncio.run_coroutine_threadsafe(action(), loop)
            acting.add_done_callback(lambda _: theirs(number, frame))
        else:
            theirs(number, frame)

    signal.signal(signal.SIGTERM, handle)


def _restore_handlers() -> None:
    while _previous_handlers:
        signal.signal(*_previous_handlers.popitem())


if sys.platform != "win32":
    # `multiprocessing.Pool` may signal a child right after the fork. The signals are blocked
    # across the fork, so that none arrives before the child has restored the earlier handlers.
    def _block() -> None:
        _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)

    def _unblock() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)

    os.register_at_fork(after_in_child=_restore_handlers)
    os.register_at_fork(before=_block, after_in_parent=_unblock, after_in_child=_unblock)


def exit_despite_threads() -> None:
    """Keep a thread that a handler left running from blocking the exit forever.

    The program's own clean-up takes as long as it needs. Only Python's final wait for threads is
    interrupted, as Ctrl-C would do it, so `atexit` functions still run and the exit status stands.
    """
    main = threading.main_thread()
    if sys.platform == "win32" or all(t.daemon or t is main for t in threading.enumerate()):
        return
    seconds_waited = 0

    def interrupt_the_wait(number: int, frame: FrameType | None) -> None:
        nonlocal seconds_waited
        outermost = traceback.extract_stack(frame)[0]
        if outermost.filename == threading.__file__:  # the program has ended, and Python waits
            seconds_waited += 1
            if seconds_waited > limits.LEFTOVER_THREAD_SECONDS:
                raise TimeoutError("exiting without waiting for a thread that is still running")

    def tick() -> None:
        while seconds_waited <= limits.LEFTOVER_THREAD_SECONDS:
            time.sleep(1)
            signal.pthread_kill(main.ident or 0, signal.SIGURG)

    signal.signal(signal.SIGURG, interrupt_the_wait)  # by default, this signal is ignored
    threading.Thread(target=tick, daemon=True).start()
