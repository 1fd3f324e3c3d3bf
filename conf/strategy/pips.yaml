# PIPS: a switch picks text, or a program over extracted symbols that is revised under critique
_target_: thinkrun.modules.PIPS
k: ${budget:k,8}
symbols: true
fallback: ${oc.select:protocol.fallback,true} # answer in text when no program gives a result
switch: ${switch}
sandbox: ${sandbox}
examples: ${model.examples}
