# CodeAct: act in a Python interpreter, step by step
_target_: thinkrun.modules.CodeAct
turns: ${budget:turns,20}
native: false # true runs code through native tool calls
sandbox: ${sandbox}
