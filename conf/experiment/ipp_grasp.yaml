# @package _global_
# IPP's three starts on GRASP, over three splits
defaults:
  - override /model: o3-mini
  - override /dataset: grasp
  - override /strategy: ipp

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy.start: direct,pseudocode,curriculum
      data_seed: 0,1,2
