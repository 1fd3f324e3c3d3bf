# For worlds: run a saved policy, with no model; set strategy.path
_target_: thinkrun.modules.Policy
path: ???
timeout: 2 # seconds for one instance
total_timeout: null # seconds of running, after which the run stops as incomplete
sandbox: ${sandbox}
