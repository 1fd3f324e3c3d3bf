# MACM: mine conditions, then plan and execute
_target_: thinkrun.modules.MACM
refinements: ${budget:refinements,5}
samples: ${budget:samples,1}
temperature: ${unless_model_temperature:0.7} # null is model.temperature
sandbox: ${sandbox}
