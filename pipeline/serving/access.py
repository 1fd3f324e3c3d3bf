"""Who may ask: with a key, whoever has it; without one, the programs of this machine."""

import hmac
import ipaddress
import os
import socket
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from ..errors import InputError
from .refusals import Refusal

KEY_VARIABLE = "THINKRUN_SERVE_KEY"


def serve_key() -> str | None:
    if (key := os.environ.get(KEY_VARIABLE)) is None:
        return None
    if not ((key := key.strip()) and key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} must be one line of plain ASCII, and not empty. Set a key, or unset it.")
    return key


def listener(host: str, port: int, key: str | None) -> socket.socket:
    if not (key or _is_loopback(host)):
        raise InputError(
            f"On --host {host}, others could spend your money. Set a key first, with export {KEY_VARIABLE}=..."
        )
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause.partition(' (while')[0]}. Change --port or --host."
        ) from error
    # Or the body of each reply would wait 40 ms for the client to acknowledge its head.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def check_access(headers: Mapping[str, str], key: str | None) -> None:
    if key:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if not (scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), key.encode())):
            raise Refusal(401, "invalid_api_key", f"Send the server's {KEY_VARIABLE} as the API key.")
    # Any web page that the user opens can send requests to loopback, also under a name of its own.
    elif not all(map(_names_loopback, (f"//{headers.get('host', '')}", headers.get("origin", "//localhost")))):
        raise Refusal(
            403, "forbidden", f"For a web page, or under another name than localhost, the server needs {KEY_VARIABLE}."
        )


def _names_loopback(url: str) -> bool:
    with suppress(ValueError):
        return _is_loopback(urlsplit(url).hostname or "")
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False
