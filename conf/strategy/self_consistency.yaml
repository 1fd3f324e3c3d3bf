# Vote over samples of any strategy; choose it with voter=NAME
_target_: thinkrun.modules.SelfConsistency
voter: ${voter}
samples: ${budget:samples,5}
confidence: null # such as 0.95: stop once the leader is so likely to stay ahead. samples is then the most
temperature: ${unless_model_temperature:0.7} # null is model.temperature
