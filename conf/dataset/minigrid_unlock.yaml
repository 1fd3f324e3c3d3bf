# World: MiniGrid, open a locked door
_target_: thinkrun.pipeline.tasks.worlds.minigrid.MiniGrid
task: unlock
size: ${oc.select:protocol.minigrid_size,1000} # test seeds
training: 100
data_seed: ${data_seed}
