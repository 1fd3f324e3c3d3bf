# For worlds: run a saved policy, with no model; set strategy.path
_target_: thinkrun.modules.Policy
path: ???
timeout: 2 # seconds for one instance
total_timeout: 1200 # seconds of running for all instances
sandbox: ${sandbox}
