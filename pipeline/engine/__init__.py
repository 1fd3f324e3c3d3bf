"""Running a sweep: the scheduler hands each instance to a worker, which takes it from problem to result."""
