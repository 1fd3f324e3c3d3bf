# Steering: told to answer by code
_target_: thinkrun.modules.AllCode
turns: ${budget:turns,0}
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
