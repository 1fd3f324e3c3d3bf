# Steering: rate both routes, then take the better
_target_: thinkrun.modules.SelfEstimate
first_block: ${oc.select:protocol.first_block,false}
sandbox: ${sandbox}
