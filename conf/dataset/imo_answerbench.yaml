# IMO-AnswerBench: 400 olympiad problems with short answers
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: google-deepmind/superhuman/a02069ef66dbae4c5b0713ba0dc144a35375558f/imobench/answerbench_v2.csv
sha256: 275877a9d988d85278fad3a5f8a41d7f83393a60bf259531ec0a5161e6b21cf9
path: ${in_data_dir:imo_answerbench}
columns: {id: Problem ID}
decimal: point
corrections:
  - ["\n,\"$Y(x)=A", "\n\",\"$Y(x)=A"] # the question of algebra-036 lacks its closing quotation mark
tags: [Category as subject]
grader: math
