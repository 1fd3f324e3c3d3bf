# Leaf: healthy or diseased, from a photograph; set dataset.path to your copy
_target_: thinkrun.pipeline.tasks.pictures.leaf
path: ???
size: 200
data_seed: ${data_seed}
grader: text
