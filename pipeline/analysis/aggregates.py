"""The figures with which the papers sum up many tasks."""

from collections.abc import Collection


def adjusted_harmonic_mean(accuracies: Collection[float]) -> float:
    """BBEH's headline figure. The 0.01 that guards against a zero is not taken off again."""
    return len(accuracies) / sum(1 / (accuracy + 0.01) for accuracy in accuracies)
