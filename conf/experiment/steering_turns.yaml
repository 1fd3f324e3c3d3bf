# @package _global_
# The six prompted steering methods on the fourteen tasks, as they get turns to refine
defaults:
  - steering

hydra:
  sweeper:
    params:
      strategy: only_question,all_text,all_code,all_code_cot,autogen_concat,autogen_system
      budget.turns: 0,1,2
