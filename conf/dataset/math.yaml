# MATH test set: 1,483 problems balanced by subject and level (dataset.sample=null for all 5,000)
_target_: thinkrun.pipeline.tasks.benchmarks.math
path: ${in_data_dir:math}
grader: math
sample: 1483
subject: null
data_seed: ${data_seed}
