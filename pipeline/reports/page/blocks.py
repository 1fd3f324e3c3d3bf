"""Compresses data into blocks, which stand in the page as text. blocks.js opens one only when it is needed."""

import base64
import gzip
import json
from typing import NamedTuple

_COMPRESSION = 4  # The usual 6 takes twice as long, for a page that is a tenth smaller.


class Block(NamedTuple):
    """Some data, gzipped and in base64, under its name in the page."""

    name: str
    content: str


def block_of_bytes(name: str, data: bytes) -> Block:
    compressed = gzip.compress(data, _COMPRESSION, mtime=0)
    return Block(name, base64.b64encode(compressed).decode())


def block_of_json(name: str, data: object) -> Block:
    return block_of_bytes(name, json.dumps(data, separators=(",", ":"), check_circular=False).encode())
