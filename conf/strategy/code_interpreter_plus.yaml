# Steering: the tool loop, told to answer by code (emulated)
_target_: thinkrun.modules.CodeInterpreterPlus
turns: ${budget:turns,5}
sandbox: ${sandbox}
