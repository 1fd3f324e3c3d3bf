"""Running a strategy over a task: workers, journal and summary."""
