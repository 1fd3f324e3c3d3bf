# IMO-AnswerBench: 399 olympiad problems with short answers
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: google-deepmind/superhuman/a02069ef66dbae4c5b0713ba0dc144a35375558f/imobench/answerbench_v2.csv
sha256: 275877a9d988d85278fad3a5f8a41d7f83393a60bf259531ec0a5161e6b21cf9
path: ${in_data_dir:imo_answerbench}
columns: {id: Problem ID}
where:
  id: "!imo-bench-algebra-036" # a lost quotation mark has put its answer into its question
tags: {subject: Category}
grader: math
