# For worlds: the nearest goal first, with no model
_target_: thinkrun.modules.GreedyPlanner
seed: ${seed}
