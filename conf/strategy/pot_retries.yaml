# Program of thoughts, written again while it fails
_target_: thinkrun.modules.PoTRetries
k: ${budget:k,8}
examples: ${model.examples}
sandbox: ${sandbox}
