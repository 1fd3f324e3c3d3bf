# FinanceReasoning, hard: 238 numerical problems with reports and tables
defaults:
  - file

_target_: thinkrun.pipeline.tasks.benchmarks.published
source: BUPT-Reasoning-Lab/FinanceReasoning/b0fe6455396f831955e4eb988472b4a563403bc5/data/FinanceReasoning/hard.json
sha256: ca8c055ef104176131da2e0f533897350cde3b93c4754575b09c7c7fbd046d9f
path: ${in_data_dir:finance_reasoning}
columns: {id: question_id}
tags: []
margin: 0.002 # as in its authors' grader
