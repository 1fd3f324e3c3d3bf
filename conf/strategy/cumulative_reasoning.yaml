# Cumulative Reasoning for math: hints, sub-questions, solution, answer
_target_: thinkrun.modules.CumulativeReasoning
