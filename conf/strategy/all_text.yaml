# Steering: told to reason in text
_target_: thinkrun.modules.AllText
turns: ${budget:turns,0}
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
