# @package _global_
# InfiAgent-DABench: 257 questions of data analysis, each with a CSV file (CC BY-NC 4.0: for non-commercial use)
dataset:
  _target_: thinkrun.pipeline.tasks.table_benchmarks.dabench
  path: ${in_data_dir:dabench} # the folder that holds da-dev-tables/
  grader: dabench
sandbox:
  packages: [sklearn, matplotlib] # some questions ask for a fitted model or a plot
