# For worlds: IPP writes one policy and refines it on its worst training instances
_target_: thinkrun.modules.IPP
start: direct # direct, pseudocode or curriculum
refinements: ${budget:refinements,5}
worst: 3
timeout: 2 # seconds for one instance
total_timeout: null # seconds of running, after which the run stops as incomplete
sandbox: ${sandbox}
