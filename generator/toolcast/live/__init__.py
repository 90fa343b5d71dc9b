"""A client for other people's servers.

The SDK's transports carry the messages. Its session is not used, since it refuses or rewrites
the very answers that an audit must see. Importing the SDK is slow, so import this package late.
"""

from .process import connect_command
from .session import Session
from .web import connect_url

__all__ = ["Session", "connect_command", "connect_url"]
