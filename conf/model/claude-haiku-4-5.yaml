# Anthropic Claude Haiku 4.5
name: claude-haiku-4-5
base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
price: {input: 1.00, output: 5.00}
unsupported: [reasoning_effort, seed, presence_penalty, frequency_penalty]
