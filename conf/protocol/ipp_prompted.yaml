# @package _global_
# The same, on the 100 instances of each world on which that paper prompted for plans
defaults:
  - ipp

protocol:
  grasp_part: prompted
  minigrid_size: 100
split: test
