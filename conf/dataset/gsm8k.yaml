# GSM8K test set: 1,319 word problems
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl
sha256: 3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14
path: ${in_data_dir:gsm8k}
extract: hashes
answer_format: a number
tags: []
first_id: 0
grader: number
