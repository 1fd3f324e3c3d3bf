# AIME 1983 to 2024: 933 problems
_target_: thinkrun.pipeline.tasks.benchmarks.aime
path: null
grader: number
