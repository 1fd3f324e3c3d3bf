# GSM8K test set: 1,319 word problems
_target_: thinkrun.pipeline.tasks.benchmarks.gsm8k
path: ${in_data_dir:gsm8k}
grader: number
