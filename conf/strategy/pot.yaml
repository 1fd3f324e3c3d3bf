# Program of thoughts: write one program and run it
_target_: thinkrun.modules.PoT
sandbox: ${sandbox}
examples: ${model.examples}
