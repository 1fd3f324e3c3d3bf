# GSM-Hard: GSM8K with large numbers
_target_: thinkrun.pipeline.tasks.benchmarks.gsm_hard
path: ${in_data_dir:gsm_hard}
grader: number
tolerance: 1.0e-6
