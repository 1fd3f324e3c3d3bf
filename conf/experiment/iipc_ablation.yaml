# @package _global_
# IIPC with and without its refinement, its memory and its separate branches
defaults:
  - override /dataset: math
  - override /strategy: iipc

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy.refine: true,false
      strategy.memory: true,false
      strategy.separate_branches: true,false
