"""Where a model's server is, as `model.base_url` gives it."""

from urllib.parse import urlsplit

from ..errors import InputError
from .environment import filled

API_PATHS = {
    "chat": "/chat/completions",
    "ollama": "/chat/completions",
    "responses": "/responses",
    "anthropic": "/messages",
}


def check_address(text: str) -> None:
    """Raises ValueError unless it is a plain HTTP address, with no part that could hold a secret."""
    address = urlsplit(text)
    if address.username or address.password or address.query or address.fragment:
        raise ValueError("base_url may hold no login or query; name the key's variable in model.api_key_env")
    if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
        raise ValueError("base_url must be an address such as http://localhost:8000/v1")


def base_address(base_url: str | None, api: str) -> str:
    """Returns the address with its variables filled in, and without the API's own path if the user gave that too."""
    address = str(filled(base_url))
    try:
        check_address(address)
    except ValueError as error:
        raise InputError(f"model: {error}.") from None
    return address.rstrip("/").removesuffix(API_PATHS[api])
