# The answer alone, with no reasoning
_target_: thinkrun.modules.Direct
