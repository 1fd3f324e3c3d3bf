# Your own CSV, TSV, JSON or JSONL file; set dataset.path
_target_: thinkrun.pipeline.tasks.own_file.own_file
path: ???
columns: # your names for these columns, where they differ
  question: null
  answer: null
  id: null
  image: null
answer_format: null # told to the model, such as "a number"
decimal: null # point or comma
