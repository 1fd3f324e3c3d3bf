# @package _global_
# The six prompted steering methods on the fourteen tasks, as they get turns to refine
defaults:
  - override /protocol: steering

sandbox:
  timeout: 30
limit: 300

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: multiply,game24,path_plan,letters,boxlift,boxnet,blocksworld,bbh_date_understanding,bbh_web_of_lies,bbh_logical_deduction,bbh_navigate,gsm_hard,math_geometry,math_counting
      strategy: only_question,all_text,all_code,all_code_cot,autogen_concat,autogen_system
      budget.turns: 0,1,2
