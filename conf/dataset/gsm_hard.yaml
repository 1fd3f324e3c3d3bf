# GSM-Hard: GSM8K with large numbers
_target_: thinkrun.pipeline.tasks.benchmarks.gsm_hard
path: null
grader: number
tolerance: 1.0e-6
