# @package _global_
# One policy against prompting for each of 100 instances, with three seeds for the policy
defaults:
  - override /protocol: ipp_prompted
  - override /model: gpt-6.1-terra

limit: 100

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: grasp,minigrid_unlock,minigrid_doorkey,minigrid_unlock_pickup
      strategy: direct,cot,two_step_cot,ipp,optimal
      data_seed: 0,1,2
