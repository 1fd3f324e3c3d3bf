# Steering: agent instructions joined to the question
_target_: thinkrun.modules.AutoGenConcat
turns: ${budget:turns,0}
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
