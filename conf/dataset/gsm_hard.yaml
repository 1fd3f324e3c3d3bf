# GSM-Hard: GSM8K with large numbers
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: reasoning-machines/pal/f81ca2a9777f002f98a6b4d0f10b61bd5c8feb02/datasets/gsmhardv2.jsonl
sha256: 2032b0188a49ac0ec38cbe1e695e7d62d6dddc44bbb64f920728aca710e9ddef
path: ${in_data_dir:gsm_hard}
columns: {question: input, answer: target, id: false}
extract: ^(.+?)(?:\.0)?$ # every target is written as a float
# Its numbers were scaled up blindly, so a sensible solver would otherwise round, or refuse a negative count.
answer_format: ${oc.select:protocol.gsm_hard_hint,'a number, not rounded, even if it is negative or fractional'}
tags: []
first_id: 0
grader: number
tolerance: 1.0e-6
