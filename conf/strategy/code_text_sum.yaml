# Steering: answer by code and by text, then decide
_target_: thinkrun.modules.CodeTextSum
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
