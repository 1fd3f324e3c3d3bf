# World: GRASP on generated grids, with no download
_target_: thinkrun.pipeline.tasks.worlds.grasp_generated.GeneratedGrasp
grids: 200
data_seed: ${data_seed}
wording: ${oc.select:protocol.grasp_wording,null} # ipp has obstacles last, and says that dropped energy can be taken again
