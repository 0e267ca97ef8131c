"""Calls a server."""

from arcrec.client.sending import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]
