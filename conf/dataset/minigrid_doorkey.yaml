# World: MiniGrid, pass a locked door to reach a goal
defaults:
  - minigrid_unlock

task: doorkey
