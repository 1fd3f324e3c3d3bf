# MATH-500: 500 competition problems
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: KbsdJames/omni-math-rule/4793415ef37d31c9cdb4e5b82dbe172f76f8cf08/evaluation/data/math/test.jsonl
sha256: 35dc41080a3680858b27fa7e0533d2d547825316fc5dafe5d316f4ccc5a06132
path: ${in_data_dir:math500}
columns: {question: problem, answer: answer, id: unique_id}
extract: whole
tags: [subject, level]
first_id: 0
grader: math
