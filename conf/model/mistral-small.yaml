# Mistral Small 3.2 24B, through OpenRouter
name: mistralai/mistral-small-3.2-24b-instruct
base_url: https://openrouter.ai/api/v1
api_key_env: OPENROUTER_API_KEY
price: {input: 0.09375, output: 0.25}
extra_body:
  provider:
    require_parameters: true # route only to providers that apply every setting
