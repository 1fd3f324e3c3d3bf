# DeepSeek Flash, a reasoning model
name: deepseek-flash
base_url: https://api.deepseek.com
api_key_env: DEEPSEEK_API_KEY
stream: true
price: {input: 0.30, output: 1.20, cached_input: 0.006} # at peak hours; at others it is half
dates: {priced: 2026-12-26}
max_tokens: 32000
temperature: null
unsupported: [temperature, top_p, presence_penalty, frequency_penalty] # ignored while it thinks
