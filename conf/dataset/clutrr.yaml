# CLUTRR: 1,042 questions on family relations (for non-commercial use)
_target_: thinkrun.pipeline.tasks.benchmarks.clutrr
path: ${in_data_dir:clutrr}
grader: text
