"""An OpenAI-compatible proxy. The guard and the openai adapter hold the logic; this is the HTTP around them."""
