"""Whether `call` or `verify` may use a server's refresh token."""

from pathlib import Path


def why_no_refresh_token(db: str | None) -> str | None:
    """Why a refresh token must not be used with this store, if it may not be the server's own.

    The server may have replaced the token, and a provider revokes all if an old one comes again.
    """
    why = "Using the refresh token may replace it, so this needs the server's own store."
    if not db:
        return f"{why} Name that with `-- --db`."
    path = db.removeprefix("sqlite:///")
    is_missing = "://" not in path and "=" not in path and not Path(path).expanduser().exists()
    return (
        f"{why} No file is at {path}. If it is to be a new one, create it." if is_missing else None
    )
