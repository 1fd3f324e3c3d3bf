# @package _global_
# The IPP paper's, on the 100 instances of each world on which it prompted for plans
defaults:
  - ipp

protocol:
  grasp_part: prompted
  minigrid_size: 100
split: test
