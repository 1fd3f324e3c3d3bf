# Anthropic Claude Sonnet 4.6
name: claude-sonnet-4-6
base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
price: {input: 3.00, output: 15.00}
unsupported: [reasoning_effort, seed, presence_penalty, frequency_penalty]
