# A dataset of the Hugging Face Hub; set dataset.repo and dataset.revision
defaults:
  - file

_target_: thinkrun.pipeline.tasks.own_file.hub
repo: ???
revision: null # a whole commit
path: null # your copy, in place of the download
