# GPQA Diamond: 198 science questions. It is gated: accept its terms on the Hub, or set dataset.path
defaults:
  - hub

repo: Idavidrein/gpqa
revision: 633f5ee89ab8ad4522a9f850766b73f62147ffdd
subset: gpqa_diamond # or gpqa_main, gpqa_extended
path: ${in_data_dir:gpqa}
columns:
  answer: Correct Answer
  wrong: [Incorrect Answer 1, Incorrect Answer 2, Incorrect Answer 3]
  id: Record ID
extract: whole
lists: whole
tags: [High-level domain as subject]
grader: choice
