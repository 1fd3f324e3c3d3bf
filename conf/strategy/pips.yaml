# PIPS: a switch picks text, or a program over extracted symbols that is revised under critique
_target_: thinkrun.modules.PIPS
k: ${budget:k,8}
symbols: true
fallback: true
switch: ${switch}
sandbox: ${sandbox}
examples: ${model.examples}
