# @package _global_
# The steering paper's grid: ten methods on fourteen tasks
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
      strategy: only_question,all_text,all_code,all_code_cot,autogen_concat,autogen_system,code_interpreter,code_interpreter_plus,code_text_sum,self_estimate
