"""Using the providers' own SDKs as a check."""

from collections.abc import Iterator
from pkgutil import resolve_name


def whole(value):
    """pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {name: whole(item) for name, item in value.items()}
    return list(map(whole, value)) if isinstance(value, list | Iterator) else value


def strict(client, url):
    return resolve_name(client)(base_url=url, api_key="x", _strict_response_validation=True)
