"""A process that validates arguments for a server, and ends itself if that takes too long.

The validator holds the GIL while it works, so on a thread it would still stall the server.
Each request on stdin and each answer on stdout is one pickle.
"""

import contextlib
import faulthandler
import pickle
import sys
from functools import lru_cache

from .costs import SizeCheck
from .validation import Accepted, Input, RepairPolicy, SchemaError
from .values import JsonObject, loads
from .violations import Violation, is_small


@lru_cache(maxsize=64)
def _checks(schema: bytes) -> tuple[Input, SizeCheck]:
    full_check = Input(loads(schema))
    return full_check, SizeCheck(full_check.shape)


def _verdict(
    schema: bytes, arguments: JsonObject, policy: RepairPolicy
) -> Accepted | list[Violation]:
    full_check, size_check = _checks(schema)
    try:
        return Accepted(*full_check.repair_and_parse(arguments, full_check.accept, policy))
    except SchemaError as error:
        # Seeking every violation would run a slow pattern over text that is too long anyway.
        if is_small(error.value) and (too_large := size_check.violations(error.value)):
            return too_large
        return error.violations


def main() -> None:
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            seconds, *request = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds, exit=True)
            verdict = _verdict(*request)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(verdict, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            del request, verdict  # they may be large, and the next request may be far off


if __name__ == "__main__":
    main()
