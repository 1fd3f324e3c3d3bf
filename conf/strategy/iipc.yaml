# IIPC: refine a program, solve apart in text, and merge the two
_target_: thinkrun.modules.IIPC
validations: ${budget:validations,2}
corrections: ${budget:corrections,2}
refine: true
memory: true
separate_branches: true
sandbox: ${sandbox}
examples: ${model.examples}
