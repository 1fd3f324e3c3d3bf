# CLUTRR: 1,042 questions on family relations (for non-commercial use)
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: veronica320/Faithful-COT/301784317c99cf348cfad92a1b3e8810900e095b/data/CLUTRR/test.jsonl
sha256: 28810419d20ce4f492c9a97964e83b01db6838ee20679ff21b2812b3e8ec927f
path: ${in_data_dir:clutrr}
extract: hashes
answer_format: the one word for the relation, such as niece or father-in-law
tags: [k as level]
first_id: 0
grader: text
