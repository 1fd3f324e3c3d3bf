# CLEVR: questions on rendered scenes; set dataset.path to your copy
_target_: thinkrun.pipeline.tasks.pictures.clevr
path: ???
size: 200
data_seed: ${data_seed}
