"""Times, money and outside JSON, as the marketplace writes and reads them."""

import datetime
import json
from pathlib import Path
from typing import Any

from toolcast.runtime import InvalidArgumentError


def utc_now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def timestamp(moment: datetime.datetime | None = None) -> str:
    """RFC 3339 in one width, so that it sorts as text."""
    moment = (moment or utc_now()).astimezone(datetime.UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def dollars(cents: int) -> float:
    """Money is stored in whole cents. Dividing by 100 gives a float that prints exactly."""
    return int(cents) / 100


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ on which of two equal keys counts, so a signature could cover the other."""
    if len(found := dict(members)) < len(members):
        raise ValueError("an object has the same key twice")
    return found


def parse_json(data: bytes, source: object) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InvalidArgumentError(f"{source} is not JSON: {error}") from None


def json_or_none(data: bytes | str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def member(value: Any, *path: str) -> Any:
    """What nested objects hold at this path, or None if any step is missing or not an object."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def read_json(path: Path, most_mib: int) -> Any:
    with path.open("rb") as file:
        data = file.read((most_mib << 20) + 1)
    if len(data) > most_mib << 20:
        raise InvalidArgumentError(f"{path} is over {most_mib} MiB")
    return parse_json(data, path)
