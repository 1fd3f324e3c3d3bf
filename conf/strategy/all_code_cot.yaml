# Steering: told to reason first, then answer by code
_target_: thinkrun.modules.AllCodeCoT
turns: ${budget:turns,0}
sandbox: ${sandbox}
