# World: GRASP, gathering energy on 2,000 grids under 8 settings
_target_: thinkrun.pipeline.tasks.worlds.grasp.Grasp
path: ${in_data_dir:grasp} # the folder of grid files
wording: ${oc.select:protocol.grasp_wording,null} # ipp has obstacles last, and says that dropped energy can be taken again
part: ${oc.select:protocol.grasp_part,null} # prompted makes the 100 instances of IPP's baselines the test split
