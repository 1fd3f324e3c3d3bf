# Chain of thought: reason in text
_target_: thinkrun.modules.CoT
examples: ${model.examples}
