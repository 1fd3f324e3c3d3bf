# Buffer of Thoughts: solve from templates learned on the calibration split
_target_: thinkrun.modules.BufferOfThoughts
corrections: ${budget:corrections,4}
sandbox: ${sandbox}
