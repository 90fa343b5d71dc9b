"""Running the server's event loop, and the worker threads for plain handlers and the store."""

import asyncio
import contextlib
import contextvars
import queue
import threading
from collections.abc import Callable, Collection, Coroutine
from typing import Any, TypeVar

from .limits import SHUTDOWN_SECONDS
from .log import log_incident

T = TypeVar("T")
_IDLE_SECONDS = 60
_CLEAN_UP_SECONDS = 1

_Work = tuple[contextvars.Context, Callable[..., object], tuple[Any, ...]]
IdleThreads = list[queue.SimpleQueue[_Work]]
"""The threads that wait for work, each as the queue that it reads."""
_idle: IdleThreads = []


def run_until(
    finished: asyncio.Future[None], clean_up: Callable[[], Coroutine[Any, Any, None]]
) -> None:
    """Run the event loop until `finished` is done, then run `clean_up` and cancel what is left.

    Unlike with `asyncio.run`, a handler's task cannot stop the loop by raising SystemExit, and no
    task or thread can delay the return for long.
    """
    loop = finished.get_loop()
    asyncio.set_event_loop(loop)
    _run_despite_exits(loop.create_task(asyncio.wait([finished])))
    cleaning = loop.create_task(clean_up())
    _run_despite_exits(loop.create_task(asyncio.wait([cleaning], timeout=SHUTDOWN_SECONDS)))
    if cleaning.done() and not cleaning.cancelled() and (error := cleaning.exception()):
        log_incident("", error)
    _run_despite_exits(loop.create_task(cancel_and_wait(asyncio.all_tasks(loop))))
    finished.result()  # if serving failed, raise its error now that the clean-up is done


async def cancel_and_wait(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=_CLEAN_UP_SECONDS)


def _run_despite_exits(future: asyncio.Future[Any]) -> None:
    while not future.done():
        # asyncio lets these two out of any task, such as one that a handler started.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            future.get_loop().run_until_complete(future)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def is_cancellation(error: BaseException) -> bool:
    """Whether the error means that this task is being cancelled.

    The type alone does not tell, since a handler may raise CancelledError itself.
    """
    if not isinstance(error, asyncio.CancelledError):
        return False
    task = asyncio.current_task() if running_loop() else None  # a worker thread has no loop
    return bool(task and task.cancelling())


def start_in_thread(
    function: Callable[..., object], *arguments: Any, idle: IdleThreads = _idle
) -> None:
    """Start a function on a daemon thread, with a copy of the caller's context variables.

    Unlike an executor's threads, these are never all busy, and a stuck one does not block exit.
    """
    try:
        inbox = idle.pop()
    except IndexError:
        inbox = queue.SimpleQueue()
        threading.Thread(
            target=_work, args=(inbox, idle), name="toolcast-worker", daemon=True
        ).start()
    inbox.put((contextvars.copy_context(), function, arguments))


def _work(inbox: queue.SimpleQueue[_Work], idle: IdleThreads) -> None:
    while True:
        try:
            context, function, arguments = inbox.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            try:
                return idle.remove(inbox)
            except ValueError:  # this worker was taken just now, so work is on its way
                continue
        context.run(function, *arguments)
        del context, function, arguments  # an idle worker must not keep a call's data alive
        idle.append(inbox)


def in_thread(
    function: Callable[..., T], *arguments: Any, idle: IdleThreads = _idle
) -> asyncio.Future[T]:
    """Like `start_in_thread`, with a future for the outcome."""
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    def settle(method: Callable[[Any], None], outcome: object) -> None:
        if not future.done():
            method(outcome)

    deliver = on_this_loop(settle)

    def run() -> None:
        try:
            result = function(*arguments)
        except Exception as error:
            deliver(future.set_exception, error)
        except BaseException as error:  # SystemExit would stop the event loop
            deliver(future.set_exception, RuntimeError(f"the worker raised {error!r}"))
        else:
            deliver(future.set_result, result)

    start_in_thread(run, idle=idle)
    return future


def run_without_loop(stages: Coroutine[Any, Any, T]) -> T:
    """Run a call's stages to their end on this thread, which has no event loop.

    For a plain handler the stages block instead of suspending, so one `send` finishes them.
    """
    misuse = "a stage of a plain handler awaited the event loop"
    try:
        stages.send(None)
        stages.throw(RuntimeError(misuse))
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    raise RuntimeError(misuse)


def on_this_loop(function: Callable[..., object]) -> Callable[..., None]:
    """Wrap a function so that it runs on the current event loop, whichever thread calls it."""
    loop, thread = asyncio.get_running_loop(), threading.get_ident()

    def call(*arguments: Any) -> None:
        if threading.get_ident() == thread:
            function(*arguments)
        else:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(function, *arguments)

    return call
