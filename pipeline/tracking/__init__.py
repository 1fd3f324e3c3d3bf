"""MLflow, as a view of the journals. Importing this package does not load it; only some of its files do."""

from .tracker import Tracker
from .views import RunView, SweepView

__all__ = ["RunView", "SweepView", "Tracker"]
