"""From stored runs to tables, comparisons, plots and a web page. Nothing here calls a model."""
