# Any chat-completions server; set model.name and model.base_url
name: ???
base_url: ???
