# For worlds: IPP writes one policy and refines it on its worst training instances
_target_: thinkrun.modules.IPP
start: direct # direct, pseudocode or curriculum
refinements: ${budget:refinements,5}
worst: 3
two_turns: ${oc.select:protocol.two_turns,false} # pseudocode first, and a curriculum in one conversation
show_plans: ${oc.select:protocol.show_plans,true} # a refinement sees the plans, scores and errors, and not only the grids
timeout: 2 # seconds for one instance
total_timeout: null # seconds of running, after which the run stops as incomplete
sandbox: ${sandbox}
