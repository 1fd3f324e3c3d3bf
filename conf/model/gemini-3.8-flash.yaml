# Google Gemini 3.8 Flash, a reasoning model
name: gemini-3.8-flash
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
stream: true
price:
  input: ${until:2027-01-01,0.75,1.50}
  output: ${until:2027-01-01,3.75,7.50}
  cached_input: ${until:2027-01-01,0.075,0.15}
priority_factor: 1.8
dates: {priced: 2026-12-26, price_changes: 2027-01-01}
max_tokens: 32000
temperature: null
unsupported: [temperature, top_p, top_k]
