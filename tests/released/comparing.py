"""Compares today's JSON with a release's, apart from what may change."""


def as_far_as(now, released):
    """Today's value without the members that were added since."""
    if isinstance(now, dict) and isinstance(released, dict):
        return {key: as_far_as(now[key], released[key]) for key in released if key in now}
    if isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        return list(map(as_far_as, now, released))
    return now


def without_wording(published, name=None):
    """A published list without its descriptions and examples. A `cursor` may be empty, too."""
    if isinstance(published, dict):
        kept = published.keys() - {"description", "examples"}
        kept -= {"minLength"} if name == "cursor" else set()
        return {key: without_wording(published[key], key) for key in kept}
    return list(map(without_wording, published)) if isinstance(published, list) else published
