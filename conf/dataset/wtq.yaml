# WikiTableQuestions: 4,344 questions, each with a table from Wikipedia (CC BY-SA 4.0)
_target_: thinkrun.pipeline.tasks.table_benchmarks.wtq
path: ${in_data_dir:wtq} # the folder that holds csv/ and tagged/
grader: wtq
