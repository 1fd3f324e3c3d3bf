# Your own CSV, TSV, JSON, JSONL, Parquet or xlsx file, or Hugging Face folder; set dataset.path
_target_: thinkrun.pipeline.tasks.own_file.own_file
path: ???
columns: # null finds a column by its usual names, and false means none. a.b is a field within a
  question: null
  answer: null # with false, answers are stored and nothing is scored
  id: null
  image: null
  files: null # one or a list of columns, with the paths of data files from the folder of the data
  context: null # one or a list of columns, shown above the question
  options: null # a column of lists, or a list of columns
  wrong: null # likewise, for the options other than the answer
  alternatives: null # other answers that are accepted
  answer_format: null
  unit: null # of the gold answer. The model is told it
  split: null # says which rows are for calibration
  solution: null # of prompts.examples
  program: null # of prompts.examples
files: null # data files, or folders of them, that every question has. Their paths start at the folder of the data
header: null # the names of all the columns, for a file that has no row of them
template: null # such as 'Passage: {context}\nQuestion: {question}'
answer_format: null # told to the model, such as "a number"
extract: null # where the answer is in its cell: whole, hashes, box, or a regular expression with one group
answer_is: null # how it names an option: letter, text, from_0, from_1 or flags
lists: null # whole if a list is one answer, or any if any of its items is right
decimal: null # point or comma
shuffle: null # true, or a seed, shuffles the options
tags: null # the columns to break scores down by, each perhaps as 'COLUMN as NAME'. null is those that look like categories
first_id: null # of rows that have no id. null is 1
calibration: null # a second file, or a split of a Hugging Face dataset, that is the calibration split
sheet: null # of a workbook
subset: null # of a Hugging Face dataset
split: null # likewise. null is test, or the only one
