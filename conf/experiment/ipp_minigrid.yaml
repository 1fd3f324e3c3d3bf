# @package _global_
# IPP and the model-free baselines on three MiniGrid tasks, over three splits
defaults:
  - override /protocol: ipp
  - override /model: gpt-6.1-terra
  - override /dataset: minigrid_unlock # so that its keys can be set

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: minigrid_unlock,minigrid_doorkey,minigrid_unlock_pickup
      strategy: random,greedy,optimal,ipp
      data_seed: 0,1,2
