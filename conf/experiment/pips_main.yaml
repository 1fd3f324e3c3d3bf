# @package _global_
# PIPS against its baselines; add switch.path=FILE for the fitted switch
defaults:
  - override /protocol: pips

sandbox:
  timeout: 10
split: test

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: bbeh,clutrr,omni_math
      strategy: cot,pot,pot_retries,code_interpreter,codeact,buffer_of_thoughts,pips
      budget.k: 30
