# BIG-Bench Extra Hard: 23 tasks; dataset.tasks=mini or [word_sorting,nycc] for fewer
_target_: thinkrun.pipeline.tasks.bigbench.bbeh
path: ${in_data_dir:bbeh} # the folder that holds the task folders
tasks: all
grader: bbeh
