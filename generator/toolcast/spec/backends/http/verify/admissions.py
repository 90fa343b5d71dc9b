"""Sorts the sentences of a result's `incomplete`, since not all of them are about lost rows."""

import re
from typing import Any, NamedTuple

from .....runtime.contract.names import INCOMPLETE_FIELD
from .....schema.values import mapping

_INTENDED = re.compile(r"(What looks like a credential|The API looks no further).*?\.(?: |$)")
_REFUSED = re.compile(r"The API [^.]*, so something may be missing\.")


class Admissions(NamedTuple):
    intended: list[str]
    """What a right spec leaves out too."""
    refused: str
    """That the API refused a part of the request."""
    lost: str
    """All else."""


def admissions(result: Any) -> Admissions:
    said = mapping(result).get(INCOMPLETE_FIELD)
    said = said if isinstance(said, str) else ""
    intended = [each[0].strip() for each in _INTENDED.finditer(said)]
    lost = _REFUSED.sub("", _INTENDED.sub("", said)).strip()
    return Admissions(intended, " ".join(_REFUSED.findall(said)), lost)
