# OpenAI o3-mini, a reasoning model (deprecated by OpenAI)
name: o3-mini
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
price: {input: 1.10, output: 4.40}
max_tokens_field: max_completion_tokens
max_tokens: 32000
reasoning_effort: medium
temperature: null
unsupported: [temperature, top_p]
