# Steering: told to reason in text
_target_: thinkrun.modules.AllText
turns: ${budget:turns,0}
sandbox: ${sandbox}
