# BIG-Bench Hard: the steering paper's four tasks, or any others by dataset.tasks
_target_: thinkrun.pipeline.tasks.bigbench.bbh
path: ${in_data_dir:bbh}
tasks: [date_understanding, web_of_lies, logical_deduction_seven_objects, navigate]
