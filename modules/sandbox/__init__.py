"""Generated code runs here and nowhere else."""

from .execution import Execution, SandboxError
from .sandbox import Sandbox

__all__ = ["Execution", "Sandbox", "SandboxError"]
