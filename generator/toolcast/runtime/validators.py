"""The processes that validate large arguments, so that no input can stall other calls."""

import contextlib
import os
import pickle
import subprocess
import sys
import time
from functools import partial

from ..schema.validation import Accepted, Input, Mending
from ..schema.values import JsonObject, dumps
from ..schema.violations import Violation
from . import limits
from .alarms import clear_alarm, set_alarm
from .errors import Refusal
from .log import log
from .shares import Owner, Shares

_turns = Shares(limits.VALIDATION_PROCESSES)
_idle: list[subprocess.Popen[bytes]] = []


async def validate(
    checked: Input, arguments: JsonObject, mending: Mending, owner: Owner
) -> Accepted | list[Violation]:
    request = (limits.VALIDATION_SECONDS, dumps(checked.schema), arguments, mending)
    try:
        return await _turns.in_thread(owner, 2 * limits.VALIDATION_SECONDS, partial(_ask, request))
    except TimeoutError:
        raise Refusal("SERVER_UNAVAILABLE", "Too many arguments wait to be validated.") from None
    except OSError as error:
        log(problem=f"cannot validate in another process: {error}")
        raise Refusal("SERVER_UNAVAILABLE", "The arguments cannot be validated now.") from None


def _ask(request: object) -> Accepted | list[Violation]:
    process, began = _process(), time.monotonic()
    assert process.stdin
    assert process.stdout
    set_alarm(process.kill, 3 * limits.VALIDATION_SECONDS)  # its own clock starts once it has read
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        verdict: Accepted | list[Violation] = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _end(process)
        if time.monotonic() - began >= limits.VALIDATION_SECONDS:
            limit = f"takes longer to validate than the limit of {limits.VALIDATION_SECONDS:g} s"
            return [Violation((), "limit", f"{limit}; send less")]
        raise ChildProcessError(f"it ended with status {process.returncode}") from None
    finally:
        clear_alarm(process.kill)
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
