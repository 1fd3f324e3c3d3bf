"""Puts errors in the form that OpenAI's clients read."""

from dataclasses import dataclass
from typing import Any

from ..engine.solver import describe
from ..errors import CapReached, Halt, InputError, ProviderError

_BUSY = 429
_INTERNAL_ERROR = 500
_ERROR_TYPE_BY_STATUS = {
    402: "insufficient_quota",
    _BUSY: "rate_limit_error",
    _INTERNAL_ERROR: "server_error",
    502: "server_error",
}


@dataclass
class Refusal(Exception):
    """An error response.

    Attributes:
        status: Its HTTP status.
        code: OpenAI's short name for the error, such as `invalid_value`.
        param: The key of the request that is at fault, if one is.
    """

    status: int
    code: str
    message: str
    param: str | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Refusal":
        """Returns the refusal for an error that ended the work on a request."""
        match error:
            case Refusal():
                return error
            case CapReached():
                # Not OpenAI's 429, which some clients try again for ever.
                return cls(402, "insufficient_quota", str(error))
            case Halt() | ProviderError():
                return cls(502, "upstream_error", str(error))
            case InputError():
                return cls(400, "invalid_value", str(error))
        return cls(_INTERNAL_ERROR, "server_error", describe(error))

    @property
    def body(self) -> dict[str, Any]:
        """The JSON to send."""
        error_type = _ERROR_TYPE_BY_STATUS.get(self.status, "invalid_request_error")
        message = self.message
        if self.status == _INTERNAL_ERROR:
            # A fault in someone's code may name the server's files, so only its console shows that.
            message = "The strategy failed. The server's console says why."
        return {"error": {"message": message, "type": error_type, "param": self.param, "code": self.code}}

    @property
    def headers(self) -> dict[str, str]:
        """The headers that tell a client whether to try again.

        A call to a model has been tried again already, so only a full queue is worth another request.
        """
        return {"retry-after": "1"} if self.status == _BUSY else {"x-should-retry": "false"}
