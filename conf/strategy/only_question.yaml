# Steering: the question alone; the model chooses code or text
_target_: thinkrun.modules.OnlyQuestion
turns: ${budget:turns,0}
sandbox: ${sandbox}
