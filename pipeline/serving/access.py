"""Decides who may use the server: with a key, whoever has it; without one, the programs of this machine."""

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
    """Returns the key that clients must send, from the environment, or None if none is set."""
    key = os.environ.get(KEY_VARIABLE)
    if key is None:
        return None
    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} must be one line of plain ASCII, and not empty. Set a key, or unset it.")
    return key


def listener(host: str, port: int, key: str | None) -> socket.socket:
    """Opens the socket to serve on. Without a key, it refuses any host but loopback."""
    if not (key or _is_loopback(host)):
        raise InputError(
            f"On --host {host}, others could spend your money. Set a key first, with export {KEY_VARIABLE}=..."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        message = getattr(error, "strerror", None) or str(error)
        # Python adds " (while attempting to bind on address ...)".
        cause = message.partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Change --port or --host.") from error
    # Or the body of each reply would wait 40 ms for the client to acknowledge its head.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def check_access(headers: Mapping[str, str], key: str | None) -> None:
    """Raises a refusal unless a request with these headers may use the server."""
    if key:
        _check_key(headers, key)
    else:
        _check_is_local(headers)


def _check_key(headers: Mapping[str, str], key: str) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if not (scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), key.encode())):
        raise Refusal(401, "invalid_api_key", f"Send the server's {KEY_VARIABLE} as the API key.")


def _check_is_local(headers: Mapping[str, str]) -> None:
    """Refuses a request whose Host or Origin header names anything but loopback.

    Any web page that the user opens can send requests to loopback, also under a name of its own (DNS rebinding).
    """
    host_url = f"//{headers.get('host', '')}"
    origin_url = headers.get("origin", "//localhost")
    if not (_names_loopback(host_url) and _names_loopback(origin_url)):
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
