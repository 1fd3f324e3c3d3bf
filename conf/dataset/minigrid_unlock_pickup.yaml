# World: MiniGrid, fetch a box from behind a locked door
defaults:
  - minigrid_unlock

task: unlock_pickup
