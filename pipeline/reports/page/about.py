"""Says how a report's runs were made and graded, so that a reader can repeat them."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ...store.stored import StoredRun


@dataclass(frozen=True)
class About:
    """What the page says of one run, which it calls `title`."""

    title: str
    run: StoredRun

    @property
    def grading(self) -> str:
        """A text such as `grader auto, margin 0.002`."""
        spec = self.run.spec
        if not spec.is_scored:
            return "no gold answers"
        if spec.origin and spec.origin.scorer:
            return f"scores are {spec.origin.scorer}"
        keys = {key.removeprefix("dataset."): value for key, value in spec.grading_params.items()}
        words = [f"{key} {value}" for key, value in keys.items()]
        if "margin" not in keys:
            words.append("no margin")
        return ", ".join(words)

    @property
    def facts(self) -> str:
        state = self.run.state
        day = f" on {day_of(state.updated)}" if state.updated else ""
        counts = f"{len(self.run.rows):,} of {self.run.expected:,} instances"
        return f"{counts}; {self.grading}; run{day} by thinkrun {state.thinkrun_version}"

    @property
    def settings(self) -> str:
        return "\n".join(f"{key}={value}" for key, value in self.run.params.items())


def day_of(unix_time: float) -> str:
    return f"{datetime.fromtimestamp(unix_time, UTC):%Y-%m-%d}"
