# Ours: stop if text and a program agree, else escalate into IIPC's loops; or with cascade.path, a fitted cascade
_target_: thinkrun.modules.Cascade
validations: ${budget:validations,2}
corrections: ${budget:corrections,2}
sandbox: ${sandbox}
examples: ${model.examples}
