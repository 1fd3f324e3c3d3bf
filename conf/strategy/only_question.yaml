# Steering: the question alone; the model chooses code or text
_target_: thinkrun.modules.OnlyQuestion
turns: ${budget:turns,0}
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
