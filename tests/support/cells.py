"""Configurations and cells, without running them."""

from thinkrun.pipeline.config.build import Builder
from thinkrun.pipeline.config.compose import Composer
from thinkrun.pipeline.config.keys import Keys


def configs(*overrides):
    return Composer(Keys(list(overrides))).cells()


def cell(*overrides):
    [built] = Builder().cells(configs("model=ollama", *overrides))
    return built
