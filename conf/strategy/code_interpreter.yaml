# Steering: a tool loop that the model may use (emulated)
_target_: thinkrun.modules.CodeInterpreter
turns: ${budget:turns,5}
sandbox: ${sandbox}
