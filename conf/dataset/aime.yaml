# AIME 1983 to 2024: 933 problems, only 14 of them from 2024
_target_: thinkrun.pipeline.tasks.benchmarks.aime
path: ${in_data_dir:aime}
grader: number
