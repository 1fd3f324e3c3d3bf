# Steering: told to reason first, then answer by code
_target_: thinkrun.modules.AllCodeCoT
turns: ${budget:turns,0}
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
