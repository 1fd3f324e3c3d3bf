# For worlds: plan a part, see it simulated, then plan the whole
_target_: thinkrun.modules.TwoStepCoT
