# MACM: mine conditions, then plan and execute
_target_: thinkrun.modules.MACM
refinements: ${budget:refinements,5}
samples: ${budget:samples,1}
temperature: 0.7
sandbox: ${sandbox}
