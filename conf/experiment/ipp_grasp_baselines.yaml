# @package _global_
# Random, greedy and optimal on the same splits of GRASP
defaults:
  - override /protocol: ipp
  - override /dataset: grasp

split: test

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy: random,greedy,optimal
      data_seed: 0,1,2
