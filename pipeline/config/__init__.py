"""From keys to cells: Hydra, the checks before any call, and what identifies a run."""
