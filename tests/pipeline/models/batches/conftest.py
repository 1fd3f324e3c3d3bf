import pytest

from tests.support.batch_endpoint import BatchEndpoint
from tests.support.batches import echo
from thinkrun.pipeline.models.batches import batch, search


@pytest.fixture
def endpoint(request, monkeypatch):
    """One that takes batches, and streams its live replies as the presets do. Waits for it are cut short."""
    monkeypatch.setattr(batch, "FIRST_PAUSE_SECONDS", 0.02)
    monkeypatch.setattr(search, "LISTING_SECONDS", 0.2)
    with BatchEndpoint(echo, api=getattr(request, "param", "chat"), stream=True) as server:
        yield server
