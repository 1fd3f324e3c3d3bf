# Steering: a tool loop that the model may use
_target_: thinkrun.modules.CodeInterpreter
turns: ${budget:turns,5}
native: false # true runs code through native tool calls
sandbox: ${sandbox}
