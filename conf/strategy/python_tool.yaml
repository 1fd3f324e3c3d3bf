# Python as a native tool, which the model calls in mid-thought
_target_: thinkrun.modules.PythonTool
turns: ${budget:turns,20}
sandbox: ${sandbox}
