# Omni-MATH: 2,821 olympiad problems; dataset.band picks a range of difficulty
_target_: thinkrun.pipeline.tasks.benchmarks.omni_math
path: ${in_data_dir:omni_math}
band: null # 1 is up to difficulty 3, 2 up to 5, 3 up to 7, and 4 above
grader: math
