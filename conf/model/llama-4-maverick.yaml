# Llama 4 Maverick, through OpenRouter
name: meta-llama/llama-4-maverick
base_url: https://openrouter.ai/api/v1
api_key_env: OPENROUTER_API_KEY
stream: true
price: {input: 0.1875, output: 0.6525, cached_input: 0.05}
dates: {priced: 2026-12-26}
extra_body:
  provider:
    require_parameters: true # route only to providers that apply every setting
