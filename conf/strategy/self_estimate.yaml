# Steering: rate both routes, then take the better
_target_: thinkrun.modules.SelfEstimate
sandbox: ${sandbox}
