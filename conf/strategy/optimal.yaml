# For worlds: the best possible plan, by exact search
_target_: thinkrun.modules.OptimalPlanner
