"""Errors in the form that OpenAI's clients read."""

from dataclasses import dataclass
from typing import Any

from ..engine.worker import describe
from ..errors import CapReached, Halt, InputError, ProviderError

_BUSY = 429


@dataclass
class Refusal(Exception):
    status: int
    code: str
    message: str
    param: str | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Refusal":
        """For what ended the work on a request."""
        match error:
            case CapReached():
                # Not OpenAI's 429, which some clients try again for ever.
                return cls(402, "insufficient_quota", str(error))
            case Halt() | ProviderError():
                return cls(502, "upstream_error", str(error))
            case InputError():
                return cls(400, "invalid_value", str(error))
        return cls(500, "server_error", describe(error))

    @property
    def body(self) -> dict[str, Any]:
        kinds = {402: "insufficient_quota", _BUSY: "rate_limit_error", 500: "server_error", 502: "server_error"}
        kind = kinds.get(self.status, "invalid_request_error")
        # A fault in someone's code may name the server's files, so only its console shows that.
        message = "The strategy failed. The server's console says why." if self.status == 500 else self.message
        return {"error": {"message": message, "type": kind, "param": self.param, "code": self.code}}

    @property
    def headers(self) -> dict[str, str]:
        """A call to a model has been tried again already, so only a full queue is worth another request."""
        return {"retry-after": "1"} if self.status == _BUSY else {"x-should-retry": "false"}
