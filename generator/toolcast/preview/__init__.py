"""What a host gives the model of a server's tools. hosts.toml says what each host does."""

from .host import HOSTS, Host
from .view import Preview, ToolView, preview_of

__all__ = ["HOSTS", "Host", "Preview", "ToolView", "preview_of"]
