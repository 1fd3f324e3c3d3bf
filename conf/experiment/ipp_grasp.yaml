# @package _global_
# IPP's three starts on GRASP, over three splits
defaults:
  - override /protocol: ipp
  - override /model: gpt-6.1-terra
  - override /dataset: grasp
  - override /strategy: ipp

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      strategy.start: direct,pseudocode,curriculum
      data_seed: 0,1,2
