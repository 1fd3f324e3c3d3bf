# Steering: answer by code and by text, then decide
_target_: thinkrun.modules.CodeTextSum
sandbox: ${sandbox}
