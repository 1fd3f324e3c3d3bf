# Steering: agent instructions as the system prompt
_target_: thinkrun.modules.AutoGenSystem
turns: ${budget:turns,0}
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
