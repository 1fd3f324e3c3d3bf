# Gemma 3 27B, through OpenRouter
name: google/gemma-3-27b-it
base_url: https://openrouter.ai/api/v1
api_key_env: OPENROUTER_API_KEY
stream: true
price: {input: 0.08, output: 0.45, cached_input: 0.04}
dates: {priced: 2026-12-26}
extra_body:
  provider:
    require_parameters: true # route only to providers that apply every setting
