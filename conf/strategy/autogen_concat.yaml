# Steering: agent instructions joined to the question
_target_: thinkrun.modules.AutoGenConcat
turns: ${budget:turns,0}
sandbox: ${sandbox}
