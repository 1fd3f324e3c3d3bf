# Google Gemini 3.8 Flash, a reasoning model
name: gemini-3.8-flash
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
price: {input: 0.75, output: 3.75}
max_tokens: 32000
temperature: null
unsupported: [temperature, top_p, top_k]
