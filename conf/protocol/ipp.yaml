# @package _global_
# The IPP paper's: a first program in two turns, obstacles last in the curriculum, and refinement from grids alone
protocol:
  two_turns: true
  show_plans: false
  grasp_wording: ipp
