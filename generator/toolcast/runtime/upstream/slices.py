"""Pages through a list that the API gives whole, and perhaps in another order each time.

Counting the rows that the caller has had is not enough, since an API that sorts by date may shuffle
the rows that share one. So the cursor holds a *mark*: a hash of all the rows, and one bit for each
row that says whether it was given. The bits are in the order of the rows' JSON text, which does not
depend on the API's order.
"""

import base64
import hashlib
from typing import Any

from ...schema.values import dumps
from .. import limits


def next_slice(rows: list[Any], limit: int, count: int, mark: str) -> tuple[list[Any], str]:
    """Up to `limit` rows that have not been given yet, in the API's order, and the next mark.

    If the list has changed or is too long for a mark, the first `count` rows are taken as given.
    """
    if len(rows) > limits.MARKED_ROWS or (not count and len(rows) <= limit):
        return rows[count : count + limit], ""
    texts = list(map(dumps, rows))
    ranked = sorted(range(len(rows)), key=texts.__getitem__)
    digest = hashlib.sha256(b"\n".join(texts[index] for index in ranked)).hexdigest()[:8]
    given = set(range(count))
    if mark.startswith(digest):
        bits = int.from_bytes(base64.b64decode(mark.removeprefix(digest)))
        given = {index for rank, index in enumerate(ranked) if bits >> rank & 1}
    fresh = [index for index in range(len(rows)) if index not in given][:limit]
    given.update(fresh)
    bits = sum(1 << rank for rank, index in enumerate(ranked) if index in given)
    packed = base64.b64encode(bits.to_bytes(len(rows) // 8 + 1)).decode()
    return [rows[index] for index in fresh], digest + packed
