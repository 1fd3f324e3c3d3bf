# Mistral Small 3.2 24B, through OpenRouter
name: mistralai/mistral-small-3.2-24b-instruct
base_url: https://openrouter.ai/api/v1
api_key_env: OPENROUTER_API_KEY
stream: true
price: {input: 0.09375, output: 0.25}
dates: {priced: 2026-12-26}
extra_body:
  provider:
    require_parameters: true # route only to providers that apply every setting
