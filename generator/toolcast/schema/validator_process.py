"""A process that validates arguments for a server, and ends itself if that takes too long.

The validator holds Python's lock while it works, so on a thread it would still stall the server.
Each request on stdin and each answer on stdout is one pickle.
"""

import contextlib
import faulthandler
import pickle
import sys
from functools import lru_cache

from .costs import SizeCheck
from .validation import Accepted, Input, Mending, SchemaError
from .values import JsonObject, loads
from .violations import Violation, is_small


@lru_cache(maxsize=64)
def _checks(schema: bytes) -> tuple[Input, SizeCheck]:
    checked = Input(loads(schema))
    return checked, SizeCheck(checked.shape)


def _verdict(schema: bytes, arguments: JsonObject, mending: Mending) -> Accepted | list[Violation]:
    checked, sizes = _checks(schema)
    try:
        return Accepted(*checked.mend_and_parse(arguments, checked.accept, mending))
    except SchemaError as error:
        # Seeking every violation would run a slow pattern over text that is too long anyway.
        return (is_small(error.value) and sizes.violations(error.value)) or error.violations


def main() -> None:
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            seconds, *request = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds, exit=True)
            verdict = _verdict(*request)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(verdict, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            del request, verdict


if __name__ == "__main__":
    main()
