"""What a walk would like to know on its next call, and a cursor has no room for.

It is kept only in this process, and only for a while, so whoever asks must be able to do without.
"""

import base64
import hashlib
import threading

from ....support import limits

_kept: dict[str, bytes] = {}
_lock = threading.Lock()


def remember(data: bytes) -> str:
    """Keep some bytes, and return the short key that finds them. Too many are not kept at all."""
    if len(data) > limits.REMEMBERED_BYTES:
        return ""
    key = base64.b64encode(hashlib.blake2b(data, digest_size=9).digest()).decode()
    with _lock:
        _kept.pop(key, None)
        _kept[key] = data
        if len(_kept) > limits.REMEMBERED_PAGES:
            del _kept[next(iter(_kept))]
    return key


def recall(key: str) -> bytes | None:
    return _kept.get(key)
