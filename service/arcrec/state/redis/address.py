"""A Redis URL, checked and taken apart. No message here repeats any of it."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from arcrec.errors import InputError, UnavailableError

DEFAULT_PREFIX = "arcrec"
DEFAULT_PORT = 6379
TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


@dataclass(frozen=True)
class RedisAddress:
    name: str  # safe to show
    prefix: str
    tls: bool
    options: dict[str, Any] = field(repr=False)  # for redis-py's connection classes

    def unavailable(self, cause: object) -> UnavailableError:
        text = str(cause)
        if password := self.options["password"]:
            text = text.replace(password, "***")  # Redis quotes the arguments of unknown commands
        return UnavailableError(f"Live state in {self.name} is unavailable: {text}")


def parse_address(url: str) -> RedisAddress:
    malformed = InputError(
        "expected redis[s]://[USER:PASSWORD@]HOST[:PORT][/DATABASE][?prefix=NAME],"
        " with any of / ? # @ [ ] % in the password percent-encoded",
        "state",
    )
    try:
        parts = urlsplit(url)
        port = parts.port or DEFAULT_PORT
    except ValueError:
        raise malformed from None
    if not parts.hostname or parts.fragment or not re.fullmatch(r"/?[0-9]*", parts.path):
        raise malformed
    tls = parts.scheme == "rediss"
    query = _parse_query(parts.query, tls)
    prefix = query.pop("prefix", DEFAULT_PREFIX)
    database = int(parts.path.lstrip("/") or 0)
    options = {
        "host": parts.hostname,
        "port": port,
        "db": database,
        "username": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or None,
        # The shortest handshake: no HELLO and no CLIENT SETINFO.
        "protocol": 2,
        "driver_info": None,
    }
    name = f"{parts.scheme}://{parts.hostname}:{port}/{database}?prefix={prefix}"
    return RedisAddress(name, prefix, tls, options | query)


def _parse_query(text: str, tls: bool) -> dict[str, str]:
    query = dict(parse_qsl(text, keep_blank_values=True))
    known = ("prefix", *TLS_OPTIONS) if tls else ("prefix",)
    if any(name not in known or not value for name, value in query.items()):
        raise InputError(
            f"the URL's options are prefix and, for rediss://, {', '.join(TLS_OPTIONS)};"
            " each needs a value",
            "state",
        )
    return query
