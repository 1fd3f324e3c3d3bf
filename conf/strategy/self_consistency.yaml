# Vote over samples of any strategy; choose it with voter=NAME
_target_: thinkrun.modules.SelfConsistency
voter: ${voter}
samples: ${budget:samples,5}
temperature: ${unless_model_temperature:0.7} # null is model.temperature
