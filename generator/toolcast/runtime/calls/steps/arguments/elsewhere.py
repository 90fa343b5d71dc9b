"""Validates large arguments in other processes, so that a slow one cannot stall other calls.

A thread would not do, because the validator holds the GIL and cannot be interrupted.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import time
from functools import partial

from .....schema.validation import Accepted, Input, RepairPolicy
from .....schema.values import JsonObject, dumps
from .....schema.violations import Violation
from ....support import limits
from ....support.alarms import clear_alarm, set_alarm
from ....support.errors import Refusal
from ....support.log import log
from ....support.shares import Owner, Shares

_processes = Shares(limits.VALIDATION_PROCESSES)
_idle: list[subprocess.Popen[bytes]] = []


async def validate(
    checked: Input, arguments: JsonObject, policy: RepairPolicy, owner: Owner
) -> Accepted | list[Violation]:
    """The accepted arguments, or what is wrong with them."""
    request = (limits.VALIDATION_SECONDS, dumps(checked.schema), arguments, policy)
    try:
        return await _processes.in_thread(
            owner, 2 * limits.VALIDATION_SECONDS, partial(_validate_in_process, request)
        )
    except TimeoutError:
        raise Refusal("SERVER_UNAVAILABLE", "Too many arguments wait to be validated.") from None
    except OSError as error:
        log(problem=f"cannot validate in another process: {error}")
        raise Refusal("SERVER_UNAVAILABLE", "The arguments cannot be validated now.") from None


def _validate_in_process(request: object) -> Accepted | list[Violation]:
    process, began = _take_process(), time.monotonic()
    assert process.stdin
    assert process.stdout
    # The process enforces the limit itself, but only once it has read the request.
    set_alarm(process.kill, 3 * limits.VALIDATION_SECONDS)
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        verdict: Accepted | list[Violation] = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _kill(process)
        if time.monotonic() - began >= limits.VALIDATION_SECONDS:
            limit = f"takes longer to validate than the limit of {limits.VALIDATION_SECONDS:g} s"
            return [Violation((), "limit", f"{limit}; send less")]
        raise ChildProcessError(f"it ended with status {process.returncode}") from None
    finally:
        clear_alarm(process.kill)
    _idle.append(process)
    return verdict


def _take_process() -> subprocess.Popen[bytes]:
    """An idle process that is still alive, or else a new one. It exits when its stdin closes."""
    with contextlib.suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _kill(process)
        return process
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "toolcast.schema.validator_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # a Ctrl-C is for the server, which first finishes its calls
    )


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:
        process.kill()
    process.wait()
