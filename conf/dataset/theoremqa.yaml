# TheoremQA: the 747 questions that need no picture
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: wenhuchen/TheoremQA/585c960f647b3cae8b37ff71fd9dac45ce4b4e91/theoremqa_test.json
sha256: 4a3c8683534cd1866491d309d16e2e4d79e8110bd503c91b5c4fecaa0f3744c8
path: ${in_data_dir:theoremqa}
columns: {answer_format: Answer_type}
where:
  picture: ""
lists: whole
tags: [field as subject, Answer_type as kind]
grader: theoremqa
tolerance: 0.04 # as in its authors' grader
