"""The page and the HTTP API, in one process."""

from pngen.ui.server import Settings, create_app, serve

__all__ = ["Settings", "create_app", "serve"]
