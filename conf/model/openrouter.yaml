# Any model through OpenRouter, at the cost that it reports; set model.name
name: ???
base_url: https://openrouter.ai/api/v1
api_key_env: OPENROUTER_API_KEY
stream: true
max_tokens: 16000
temperature: null
extra_body:
  provider:
    require_parameters: true # route only to providers that apply every setting
