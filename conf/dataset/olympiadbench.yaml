# OlympiadBench: 675 open mathematics problems in English text
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: QwenLM/Qwen2.5-Math/a45202bd16f1ec06f433442dc1152d0074773465/evaluation/data/olympiadbench/test.jsonl
sha256: bb8c1e38a16ea9eacb77530315a674d883f267fbff79183effc53681b4fcc416
path: ${in_data_dir:olympiadbench}
columns: {unit: false} # its questions name their units
lists: any
tags: [subfield as subject, answer_type as kind]
grader: math
