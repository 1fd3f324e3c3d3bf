# @package _global_
# IIPC as its two loop budgets grow
defaults:
  - override /dataset: math
  - override /strategy: iipc

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      budget.validations: 0,1,2,3
      budget.corrections: 0,1,2
