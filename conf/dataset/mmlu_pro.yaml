# MMLU-Pro: 12,032 questions with up to ten options
defaults:
  - hub

repo: TIGER-Lab/MMLU-Pro
revision: b189ec765aa7ed75c8acfea42df31fdae71f97be
path: ${in_data_dir:mmlu_pro}
columns: {id: question_id}
answer_is: letter
tags: [category as subject]
grader: choice
