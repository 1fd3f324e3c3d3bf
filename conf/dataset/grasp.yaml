# World: GRASP, gathering energy on 2,000 grids under 8 settings
_target_: thinkrun.pipeline.tasks.worlds.grasp.Grasp
path: ${in_data_dir:grasp} # the folder of grid files
