# MATH-500: 500 competition problems
_target_: thinkrun.pipeline.tasks.benchmarks.math500
path: ${in_data_dir:math500}
grader: math
