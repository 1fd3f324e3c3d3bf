# Steering: told to answer by code
_target_: thinkrun.modules.AllCode
turns: ${budget:turns,0}
sandbox: ${sandbox}
