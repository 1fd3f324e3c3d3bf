# Steering: the tool loop, told to answer by code
_target_: thinkrun.modules.CodeInterpreterPlus
turns: ${budget:turns,5}
native: false # true runs code through native tool calls
sandbox: ${sandbox}
