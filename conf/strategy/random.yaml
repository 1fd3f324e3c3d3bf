# For worlds: random actions, with no model
_target_: thinkrun.modules.RandomPlanner
seed: ${seed}
