"""Running cells: the scheduler, one run, and one instance from problem to result."""
