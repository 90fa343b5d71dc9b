"""A client for other people's servers.

The MCP SDK's transports carry the messages. Its session is not used, because that refuses or
rewrites invalid answers, which an audit must see. The SDK is slow to import, so import this package
only when it is needed.
"""

from .process import connect_command
from .session import Session
from .web import connect_url

__all__ = ["Session", "connect_command", "connect_url"]
