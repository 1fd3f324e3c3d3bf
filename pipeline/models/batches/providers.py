"""Which batch API a model has, if any."""

from contextlib import suppress
from urllib.parse import urlsplit

from ...errors import InputError, ThinkrunError
from ..completion import TransientError
from ..environment import variables_in
from ..settings import ModelSettings
from .anthropic import AnthropicBatches
from .openai import OpenAIBatches
from .service import BatchService

SERVICES: dict[str, type[BatchService]] = {
    "chat": OpenAIBatches,
    "responses": OpenAIBatches,
    "anthropic": AnthropicBatches,
}

# The host and the key's variable of each provider of a preset that has neither API. Gemini has one of its own.
_WITHOUT_BATCHES = {
    "openrouter.ai": "OPENROUTER_API_KEY",
    "api.deepseek.com": "DEEPSEEK_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
}


def check_takes_batches(model: ModelSettings, config_key: str, *, may_ask: bool) -> None:
    """Refuses a model that has no batch API. With `may_ask`, a server that is not known to lack one is asked."""
    if _is_known_to_lack_them(model) or (may_ask and _says_it_lacks_them(model)):
        raise InputError(
            f"{model.label} is not served with OpenAI's or Anthropic's batch API. "
            f"Set {config_key}.batch=false, to call it live."
        )
    if "service_tier" in model.extra_body:
        raise InputError(f"A batch has a price of its own. Leave out {config_key}.extra_body.service_tier, or batch.")


def _is_known_to_lack_them(model: ModelSettings) -> bool:
    if model.engine == "local" or model.api not in SERVICES:
        return True
    host = None if variables_in(model.base_url) else urlsplit(model.base_url or "").hostname
    return host in _WITHOUT_BATCHES or model.api_key_env in _WITHOUT_BATCHES.values()


def _says_it_lacks_them(model: ModelSettings) -> bool:
    # Any other fault shows when a batch is sent. A run whose replies are all cached needs neither key nor server.
    with suppress(ThinkrunError, TransientError):
        return not SERVICES[model.api](model).exists()
    return False
