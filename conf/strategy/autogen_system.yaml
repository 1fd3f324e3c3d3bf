# Steering: agent instructions as the system prompt
_target_: thinkrun.modules.AutoGenSystem
turns: ${budget:turns,0}
sandbox: ${sandbox}
