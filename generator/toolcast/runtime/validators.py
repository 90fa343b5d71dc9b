"""The processes that validate large arguments, so that no input can stall other calls."""

import contextlib
import os
import pickle
import subprocess
import sys
import time

from ..schema.validation import Accepted, Input, Mending
from ..schema.values import JsonObject, dumps
from ..schema.violations import Violation
from . import limits
from .errors import Refusal
from .log import log
from .shares import Owner, Shares
from .workers import in_thread

_turns = Shares(limits.VALIDATION_PROCESSES)
_idle: list[subprocess.Popen[bytes]] = []


async def validate(
    checked: Input, arguments: JsonObject, mending: Mending, owner: Owner
) -> Accepted | list[Violation]:
    if not await _turns.wait_async(owner, 2 * limits.VALIDATION_SECONDS):
        raise Refusal("SERVER_UNAVAILABLE", "Too many large arguments wait to be validated.")

    def take_turn() -> Accepted | list[Violation]:
        try:
            return _ask((limits.VALIDATION_SECONDS, dumps(checked.schema), arguments, mending))
        finally:
            _turns.give_back(owner)

    return await in_thread(take_turn)


def _ask(request: object) -> Accepted | list[Violation]:
    process, began = _process(), time.monotonic()
    assert process.stdin
    assert process.stdout
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        verdict: Accepted | list[Violation] = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _end(process)
        if time.monotonic() - began >= limits.VALIDATION_SECONDS:
            limit = f"takes longer to validate than the limit of {limits.VALIDATION_SECONDS:g} s"
            return [Violation((), "limit", f"{limit}; send less")]
        log(problem=f"a validating process ended with status {process.returncode}")
        raise Refusal("SERVER_UNAVAILABLE", "The arguments cannot be validated now.") from None
    _idle.append(process)
    return verdict


def _process() -> subprocess.Popen[bytes]:
    """It ends when its stdin does, and so with the server."""
    with contextlib.suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _end(process)
        return process
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "toolcast.schema.validator_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # a Ctrl-C is for the server, which first finishes its calls
    )


def _end(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:
        process.kill()
    process.wait()
