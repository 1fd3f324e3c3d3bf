# @package _global_
# PIPS's synthesis as the number of revisions grows
defaults:
  - override /protocol: pips
  - override /dataset: bbeh
  - override /strategy: pips

switch:
  rule: always_code
sandbox:
  timeout: 10
split: test

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      budget.k: 0,1,2,4,8
