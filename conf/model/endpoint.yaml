# Any server; set model.name and model.base_url, and model.api if it is not chat completions
name: ???
base_url: ???
